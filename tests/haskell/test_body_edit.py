import subprocess

import pytest

from labkit.haskell.body_edit import has_body, with_body
from labkit.toolchains.ghc import find_ghc, ghc_environment

SIGNATURE = "f :: Int -> Int\n"
BODIES = {
    "Plain.hs": f"{SIGNATURE}f n = n + 1\n",
    "Guards.hs": f"{SIGNATURE}f n\n  | n > 0 = n + 1\n  | otherwise = 0\n",
    "Layout.hs": f"{SIGNATURE}f n = let a = n\n          b = 1\n      in a + b\n",
    "Quoted.hs": f"{SIGNATURE}f = g '='\ng :: Char -> Int -> Int\ng '=' n = n + 1\ng _ n = n\n",
    "Crlf.hs": f"{SIGNATURE}f n =\n  n + 1 -- f = 2\n".replace("\n", "\r\n"),
    "Bird.lhs": "> f :: Int -> Int\n> f n = let a = n\n>           b = 1\n>       in a + b\n",
}


@pytest.mark.parametrize("ghc", ["8.10.7", "9.12.1"])
@pytest.mark.slow
def test_an_edited_body_compiles_without_a_warning_and_gives_the_same(tmp_path, ghc):
    modules = [name.partition(".")[0] for name in BODIES]
    for module, (name, body) in zip(modules, BODIES.items(), strict=True):
        margin = "> " if name.endswith(".lhs") else ""
        text = f"{margin}module {module} (f) where\n{body}".encode()
        edited = with_body(name, text, 1)
        assert len({text, edited, with_body(name, text, 2)}) == 3
        (tmp_path / name).write_bytes(edited)
    calls = ", ".join(f"{module}.f 1" for module in modules)
    argv = [find_ghc(ghc).executable, "-Wall", "-Werror", *BODIES]
    argv += ["-e", f":m + {' '.join(modules)}", "-e", f"print [{calls}]"]
    done = subprocess.run(argv, cwd=tmp_path, env=ghc_environment(), capture_output=True, text=True)
    assert done.stdout == "[2,2,2,2,2,2]\n", done.stderr


def test_types_instances_splices_and_comments_are_no_bodies():
    text = (
        b"module A where\nimport B\ndata T = A | B\ntype U = T\n-- f = 1\n{-\ng = 2\n-}\n"
        b"instance Eq T where\n  a == b = True\nmakeLenses ''T\nh :: a\n"
        b"share [persist|\nuser name=x\n|]\n"
    )
    assert not has_body("A.hs", text)
    assert has_body("A.hs", text + b"h = h\n")
