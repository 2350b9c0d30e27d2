"""Stands in for `ghc` during a build, to add flags to each `--make` of the project and note it.

The flags come last, so nothing in a project's files overrides them. Run as
`python -I -S shim.py SETUP.json ARGUMENT...`, so it can import nothing of labkit's.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import time

# Under -v2, GHC says which modules it skips, when it has done with the last, and what it runs.
LAST_MARK, TOOL_MARK, TOOL_END_MARK = "Upsweep completely", "*** systool:", "!!! systool:"
_STEPS = ("] Compiling ", "] Skipping ", "Linking ", LAST_MARK, TOOL_MARK)
PLUGIN_MARK = "SpliceInputs: "
# GHC ends the line about a library once it is loaded. These two stand for its start and its end.
LOADING_MARK, LOADED_MARK = "Loading ", "Loaded"
# It names this pass only when it runs a splice.
SPLICE_MARK = "*** CorePrep [expr]"

# The figures of -ddump-timings, which -v2 gives wherever the project sends its dumps.
PASS_MARK = ": finished in "
CORE_MARK = "Result size of Tidy Core"

# How a build is timed: in every part, or as users run it, with only its modules noted.
DETAILED, PLAIN = "detailed", "plain"

_BY_CABAL = "-fbuilding-cabal-package"
_WAYS = ("-no-link", "-dynamic", "-prof", "-shared")


def expanded(arguments: list[str]) -> list[str]:
    """Cabal passes a long command line in a response file, which it deletes afterwards."""
    words = []
    for argument in arguments:
        if argument.startswith("@") and os.path.isfile(argument[1:]):
            with open(argument[1:], encoding="utf-8", errors="surrogateescape") as file:
                words += shlex.split(file.read())
        else:
            words.append(argument)
    return words


def is_of_the_project(words: list[str], root: str) -> bool:
    """Dependencies and Setup scripts are built as they are, since they may be shared."""
    folder = os.path.relpath(os.path.realpath(os.getcwd()), root).split(os.sep)
    if folder[0] == ".." or {"dist-newstyle", ".stack-work"} & set(folder):
        return False
    if any(os.path.basename(word) in ("setup", "setup.hs", "Setup.hs") for word in words):
        return False
    other_modes = {"-c", "-M", "-E", "-S", "-e", "--interactive", "--abi-hash", "-shared"}
    has_source = any(word.endswith((".hs", ".lhs")) for word in words)
    return "--make" in words or (has_source and not other_modes & set(words))


def value_of(flag: str, words: list[str]) -> str | None:
    return words[words.index(flag) + 1] if flag in words[:-1] else None


def links(words: list[str]) -> bool:
    is_library = _BY_CABAL in words and "-o" not in words
    return not is_library and not {"-no-link", "-shared"} & set(words)


def must_compile_first(words: list[str], link_flags: list[str]) -> bool:
    """GHC would also link our objects into the library from which it runs splices."""
    is_compiled = _BY_CABAL in words and "-fforce-recomp" not in words
    return not is_compiled and any(flag.startswith("-optl") for flag in link_flags)


def have_flags_changed(words: list[str], folder: str) -> bool:
    """Since the last such call. GHC's own check overlooks some, such as the inliner's limits."""
    call = [os.getcwd(), value_of("-outputdir", words), [way in words for way in _WAYS]]
    record = os.path.join(folder, hashlib.sha256(repr(call).encode()).hexdigest()[:16])
    flags = repr(
        [word for word in words if word.startswith(("-f", "-O", "-X", "-m", "-g", "-opt"))]
    )
    flags = hashlib.sha256(flags.encode()).hexdigest()
    with open(record, "a+", encoding="utf-8") as file:
        file.seek(0)
        before = file.read()
        file.truncate(0)
        file.write(flags)
    return before not in ("", flags)


def timed_lines(argv: list[str], *, is_detailed: bool) -> list[tuple[float, str]]:
    # In detail, one module at a time, so that the time between two lines is one module's.
    argv = [*argv, "-fno-hide-source-paths", *(["-j1"] if is_detailed else [])]
    lines: list[tuple[float, str]] = []
    kept = [mark.encode() for mark in (*_STEPS, SPLICE_MARK, PASS_MARK, CORE_MARK, PLUGIN_MARK)]
    verbose, before = [*argv, "-v2" if is_detailed else "-v1"], time.monotonic()
    with subprocess.Popen(verbose, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
        for line in run.stdout or ():
            now = time.monotonic()
            if lines and lines[-1][1].endswith(CORE_MARK):  # the size is on a line of its own
                line = CORE_MARK.encode() + line
            if line.startswith(LOADING_MARK.encode()):
                lines += [(before, LOADING_MARK), (now, LOADED_MARK)]
            elif any(mark in line for mark in kept):
                lines.append((now, line.decode(errors="replace").rstrip()))
            before = now
    if run.returncode != 0:
        os.execv(argv[0], argv)  # again, for GHC's own error without the noise
    return [*lines, (time.monotonic(), "")]


def note(setup: dict[str, str], started: float, **record: object) -> None:
    record |= {"folder": os.getcwd(), "started": started, "ended": time.monotonic()}
    with open(f"{setup['notes']}/{time.monotonic_ns():020}.json", "w", encoding="utf-8") as file:
        json.dump(record, file)


def main(setup_file: str, *arguments: str) -> None:
    with open(setup_file, encoding="utf-8") as file:
        setup = json.load(file)
    ghc, words, timing = setup["ghc"], expanded(list(arguments)), setup["timing"]
    started = time.monotonic()
    if not is_of_the_project(words, setup["root"]):
        linker = [flag for flag in setup["flags"] if flag.startswith("-optl-fuse-ld")]
        argv = [ghc, *arguments, *(linker if "-shared" in words else [])]
        if timing != DETAILED:
            os.execv(ghc, argv)
        status = subprocess.call(argv)
        note(setup, started, words=words, lines=[], is_make=False)
        sys.exit(status)
    added = list(setup["flags"])
    if not timing and have_flags_changed(words, setup["seen"]):
        added.append("-fforce-recomp")
    if links(words) and setup["link_flags"]:
        if must_compile_first([*words, *added], setup["link_flags"]):
            if status := subprocess.call([ghc, *arguments, *added, "-no-link"]):
                sys.exit(status)
            added.append("-fno-force-recomp")
        added += setup["link_flags"]
    argv = [ghc, *arguments, *added]
    lines = timed_lines(argv, is_detailed=timing == DETAILED) if timing else []
    note(setup, started, words=words + added, lines=lines, is_make=True)
    if not timing:
        os.execv(ghc, argv)


if __name__ == "__main__":
    main(*sys.argv[1:])
