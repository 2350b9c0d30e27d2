"""Find the programs in a tree of sources, and build them with whichever tool the tree is for."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from labkit.errors import InputError
from labkit.haskell.build_tools import tool_for
from labkit.haskell.executables import DOES_NOT_BUILD, Builder, cabal_components, module_of
from labkit.haskell.source_text import code_of
from labkit.measure.process import TrialError

_MAIN = re.compile(rb"^(?:\xef\xbb\xbf)? {0,2}main\s*(?:::|=)", re.M)
_SOURCE_FOLDERS = ("src", "app", "lib", "exe")
_HPACK_BENCHMARKS = re.compile(r"^benchmarks:.*\n((?:[ #].*\n?|\s*\n)*)", re.M)
_YAML_KEY = re.compile(r"^ +([\w.-]+):", re.M)

# The programs that were built, and why each other one was not.
_Outcome = tuple[dict[str, Path], dict[str, TrialError]]


def files_in(tree: Path) -> list[str]:
    return sorted(path.relative_to(tree).as_posix() for path in tree.rglob("*") if path.is_file())


def suites_named(tree: Path, mentioned: Collection[str]) -> list[str]:
    """Benchmark suites often need more packages, so only those that CMD names are built."""
    files = files_in(tree)
    names = cabal_components(tree, files, "benchmark")
    for file in (name for name in files if Path(name).name == "package.yaml"):
        for section in _HPACK_BENCHMARKS.findall((tree / file).read_text(errors="replace")):
            names += _YAML_KEY.findall(section)
    return sorted({name for name in names if name in mentioned})


def build_programs(builder: Builder, copy: Path, suites: Sequence[str]) -> _Outcome:
    """Programs go by their names; with no Cabal or Stack file, by the paths of their sources."""
    files = files_in(copy)
    try:
        tool = tool_for(copy, files)
    except InputError:
        raise TrialError(DOES_NOT_BUILD, "It has a package.yaml alone. Run hpack.") from None
    if tool == ["stack"]:
        return builder.with_stack(copy, suites), {}
    if tool == ["cabal"]:
        targets = [f"bench:{name}" for name in suites]
        if not targets or cabal_components(copy, files, "executable"):
            targets.append("all")
        return builder.with_cabal(copy, targets), {}
    return _with_ghc(builder, copy, files)


def _with_ghc(builder: Builder, copy: Path, files: Sequence[str]) -> _Outcome:
    """One program that does not build, such as a test, does not keep the others from running."""
    sources = [name for name in files if _is_program(copy / name)]
    if not sources:
        raise TrialError(DOES_NOT_BUILD, "It has no .cabal file, and no .hs file with a main.")
    programs, errors = {}, {}
    for number, source in enumerate(sorted(sources, key=lambda name: name.count("/"))):
        scratch = builder.scratch / str(number)
        scratch.mkdir()
        search = [os.path.dirname(source) or ".", "src", "lib"]
        try:
            programs[source] = replace(builder, scratch=scratch).with_ghc(copy, source, search)
        except TrialError as error:
            errors[source] = error
    return programs, errors


def _is_program(path: Path) -> bool:
    if path.suffix not in (".hs", ".lhs") or path.stem == "Setup":
        return False
    if path.stem == "Main":
        return True
    has_main = bool(_MAIN.search(code_of(path.name, path.read_bytes())))
    return has_main and module_of(path).rpartition(".")[2] in ("Main", path.stem)


def with_their_names(
    programs: Mapping[str, Path], project_name: str, first_word: str
) -> dict[str, Path]:
    """`Sort.hs` is `Sort` and `sort`. A `Main.hs` also takes the name of its folder.

    A name of the system's, such as `sort`, is only taken if CMD starts with it: scripts need those.
    """
    named, further = {}, {}
    for key, program in reversed(list(programs.items())):  # the first of two keeps a name
        source = Path(key)
        named[program.name] = program
        if source.suffix not in (".hs", ".lhs"):
            continue
        further[source.stem.lower()] = program
        if source.stem.lower() == "main":
            folder = source.parent.name
            further[folder or project_name] = program
            if folder in _SOURCE_FOLDERS:
                further[source.parent.parent.name or project_name] = program
    system = os.defpath.split(os.pathsep)
    for name, program in further.items():
        if name == first_word or not any(Path(folder, name).exists() for folder in system):
            named.setdefault(name, program)
    return named
