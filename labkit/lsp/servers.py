"""What a server's command is, found by asking it for its version and its runtime."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.errors import InputError
from labkit.files import start_of
from labkit.measure.process import Launcher, TrialError
from labkit.running.runtime import ask_runtime
from labkit.scratch import Scratch
from labkit.toolchains.ghc import without_ghcrts

_ASKING_LIMIT_S = 60
_HLS_VERSION = re.compile(r"^(?:ghcide|haskell-language-server) version: .*", re.M)
_OWN_PATH = re.compile(r" \(PATH: .*?\)(?= \(GIT|$)")


@dataclass(frozen=True, kw_only=True)
class Server:
    """`compiler` is the GHC that built it; None if it takes no RTS flags, so has no GC log."""

    argv: tuple[str, ...]
    added_flags: tuple[str, ...]
    version: str | None
    compiler: str | None


def identify(words: Sequence[str]) -> Server:
    if any(Path(word).name == "haskell-language-server-wrapper" for word in words):
        raise InputError(
            "The wrapper would be measured in place of the server. "
            "Name the server for your GHC, such as haskell-language-server-9.6.7."
        )
    # The server will run in the project's copy, where relative paths mean something else.
    program = os.path.abspath(shutil.which(words[0]) or words[0])
    argv = [program, *(os.path.abspath(w) if os.path.isfile(w) else w for w in words[1:])]
    asked = [word for word in argv if word != "--lsp"]
    with Launcher() as launcher:
        version = _hls_version(launcher, asked)
        reply = ask_runtime(
            launcher, asked, ["-Sgc.log"], env=without_ghcrts(), limit_s=_ASKING_LIMIT_S
        )
    added = _hls_flags(argv) if version else []
    closing = ["-RTS"] if _ends_in_rts_flags(argv) else []
    return Server(
        argv=(*argv, *closing, *added),
        added_flags=tuple(added),
        version=version,
        compiler=reply.runtime.version if reply.runtime and not reply.failure else None,
    )


def _hls_version(launcher: Launcher, words: Sequence[str]) -> str | None:
    with Scratch() as scratch:
        said = scratch / "said"
        try:
            launcher.run(
                [*words, "--version"],
                stdout=said,
                env=without_ghcrts(),
                cwd=scratch,
                time_limit_s=_ASKING_LIMIT_S,
            )
        except TrialError:
            return None
        found = _HLS_VERSION.search(start_of(said))
    return _OWN_PATH.sub("", found[0]) if found else None


def _hls_flags(argv: Sequence[str]) -> list[str]:
    """`--test` gives the rebuild count and the signs of idleness."""
    flags = [flag for flag in ("--lsp", "--test") if flag not in argv]
    if not any(word.startswith("-j") for word in argv):
        # HLS's own default, which older versions round down to no thread at all on one core.
        flags.append(f"-j{max(1, (os.cpu_count() or 1) // 2)}")
    return flags


def _ends_in_rts_flags(argv: Sequence[str]) -> bool:
    marks = [word for word in argv if word in ("+RTS", "-RTS")]
    return marks[-1:] == ["+RTS"]
