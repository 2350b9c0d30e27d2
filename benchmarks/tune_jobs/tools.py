"""Five programs of the pinned toolchains, on generated input."""

import random
from pathlib import Path

from labkit.toolchains.ghc import find_ghc
from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin
from tune_jobs.inputs import GHC, write


def _beside_ghc(name: str, version: str = GHC) -> str:
    return str(find_ghc(version).executable.with_name(name))


def haddock(folder: Path) -> list[str]:
    """HTML for one documented module."""
    declarations = "".join(
        f"-- | A /pair/ of @things@. See 'swap{n}'.\ndata Pair{n} a = Pair{n} a a\n\n"
        f"-- | A 'Pair{n}', turned __round__.\nswap{n} :: Pair{n} a -> Pair{n} a\n"
        f"swap{n} (Pair{n} x y) = Pair{n} y x\n\n"
        for n in range(40)
    )
    source = write(folder / "Pairs.hs", f"module Pairs where\n\n{declarations}")
    options = ["--html", "--verbosity=0", "--no-warnings", f"--odir={folder}/html"]
    # That of 9.12 takes over a second on the smallest module.
    return [_beside_ghc("haddock", "9.6.7"), *options, source]


def _package(name: str, libraries: int) -> str:
    head = (
        f"cabal-version: 3.0\nname: {name}\nversion: 1.0\nsynopsis: A package\n"
        "description: A package of many libraries.\ncategory: Data\nmaintainer: none\n"
        "license: MIT\nflag fast\n  default: False\nlibrary\n  default-language: Haskell2010\n"
    )
    return head + "".join(
        f"library part{n}\n  exposed-modules: {' '.join(f'Part{n}.M{m}' for m in range(12))}\n"
        "  build-depends: base >=4.14 && <5, containers ^>=0.7, text >=2 && <3\n"
        "  default-language: Haskell2010\n  default-extensions: LambdaCase OverloadedStrings\n"
        "  ghc-options: -Wall\n  if flag(fast)\n    cpp-options: -DFAST\n"
        for n in range(libraries)
    )


def cabal(folder: Path) -> list[str]:
    """`cabal check` of a package with many components."""
    write(folder / "large.cabal", _package("large", 350))
    program = install(load_pin("cabal-3.14.2.0")) / "bin/cabal"
    return ["env", "-C", str(folder), str(program), "{}", "--config-file=/dev/null", "check"]


def stack(folder: Path) -> list[str]:
    """The targets of a project with many packages."""
    names = [f"package{n}" for n in range(80)]
    for name in names:
        write(folder / name / f"{name}.cabal", _package(name, 20))
    listed = f"resolver: ghc-{GHC}\nsystem-ghc: true\npackages: [{', '.join(names)}]\n"
    project = write(folder / "stack.yaml", listed)
    program = install(load_pin("stack-3.7.1")) / "bin/stack"
    places = [f"--stack-root={folder}/root", f"--stack-yaml={project}"]
    return [str(program), "{}", *places, "ide", "targets", "--stdout"]


def ghc_pkg(folder: Path) -> list[str]:
    """The cache of a large package database, made anew."""
    for n in range(600):
        modules = " ".join(f"Package{n}.Module{m}" for m in range(30))
        depends = " ".join(f"package{m}x-1.0" for m in range(max(n - 8, 0), n))
        write(
            folder / f"package{n}x-1.0.conf",
            f"name: package{n}x\nversion: 1.0\nid: package{n}x-1.0\nkey: package{n}x-1.0\n"
            f"exposed: True\nexposed-modules: {modules}\ndepends: {depends}\n",
        )
    return [_beside_ghc("ghc-pkg"), "recache", f"--package-db={folder}", "--no-user-package-db"]


def hpc(folder: Path) -> list[str]:
    """The sum of three files of coverage counts."""
    draw = random.Random(1)

    def counts() -> str:
        modules = (
            f'TixModule "M{n}" {n} 500 {draw.choices(range(1000), k=500)}' for n in range(100)
        )
        return f"Tix [{', '.join(modules)}]\n"

    return [_beside_ghc("hpc"), "sum", *(write(folder / f"{n}.tix", counts()) for n in range(3))]
