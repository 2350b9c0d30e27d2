"""Eight jobs that were written after the search was frozen. Never shape the search on them.

Four are real programs, on generated input: `apt-get install agda-bin alex hlint ormolu`.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tune_jobs.inputs import ours, write


def agda(folder: Path) -> list[str]:
    """Proofs by induction, checked anew in each run."""
    prelude = (
        "module Proofs where\n"
        "data N : Set where\n  z : N\n  s : N -> N\n"
        "data Same (a : N) : N -> Set where\n  same : Same a a\n"
        "step : {a b : N} -> Same a b -> Same (s a) (s b)\nstep same = same\n"
    )
    proofs = "".join(
        f"add{n} : N -> N -> N\nadd{n} z b = b\nadd{n} (s a) b = s (add{n} a b)\n"
        f"unit{n} : (a : N) -> Same (add{n} a z) a\nunit{n} z = same\n"
        f"unit{n} (s a) = step (unit{n} a)\n"
        for n in range(30)
    )
    source = write(folder / "Proofs.agda", prelude + proofs)
    return ["agda", "--ignore-interfaces", "--no-libraries", f"--include-path={folder}", source]


def alex(folder: Path) -> list[str]:
    """A lexer for a language of many keywords."""
    rules = "".join(f'  "key{n * 7919}word" {{ const {n} }}\n' for n in range(80))
    source = write(folder / "Lexer.x", f"tokens :-\n  $white+ ;\n{rules}  [a-z0-9]+ {{ length }}\n")
    return ["alex", f"--outfile={folder}/Lexer.hs", source]


def _module(functions: int) -> str:
    return "module Orders where\n" + "".join(
        f"total{n} :: [(String,Int)] -> Maybe Int\ntotal{n} items = case items of\n"
        f"  [] -> Nothing\n  _ -> Just (foldr (+) 0 (map (\\x -> snd x * {n}) kept))\n"
        "  where kept = filter (\\(name,_) -> not (length name == 0)) items\n"
        for n in range(functions)
    )


def hlint(folder: Path) -> list[str]:
    """Hints for one module. The program has -A32m built in."""
    return ["hlint", "--no-exit-code", write(folder / "Orders.hs", _module(30))]


def ormolu(folder: Path) -> list[str]:
    """One module, formatted."""
    return ["ormolu", write(folder / "Orders.hs", _module(220))]


HELD_OUT: dict[str, Callable[[Path], list[str]]] = {
    "agda": agda,
    "alex": alex,
    "hlint": hlint,
    "ormolu": ormolu,
    "calculator": partial(ours, "unseen_programs", "calculator 18000"),
    "alignment": partial(ours, "unseen_programs", "alignment 1000"),
    "pipeline": partial(ours, "unseen_programs", "pipeline 700"),
    "queens": partial(ours, "unseen_programs", "queens 12"),
}
