"""What a project's text may refer to.

The tools can only say what they need once it has been copied. So these functions err on the side
of too much, and never decide what a file means.
"""

import mmap
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from labkit.haskell.source_text import SUFFIXES

_DESCRIPTION = re.compile(
    r"cabal\.(project.*|config)|.+\.(cabal|project)|(stack.*|package)\.yaml.*"
)
_COMMENT = re.compile(rb"^\s*(--|#).*", re.M)
_PROSE_FIELD = re.compile(rb"^description:.*\n(?:[ \t].*\n|\r?\n)*", re.M | re.I)
_WORD = re.compile(rb"""[^\s"',;:=<>|&()\[\]{}]+""")
_FLAG = re.compile(r"^-(?:opt[A-Za-z]-)?[iIL](?=[./~])")
_LITERAL = re.compile(rb'"([^"\n]{1,300})"|#\s*include\s*<([^>\n]+)>')
_IMPORT = re.compile(
    rb'\bimport\s+(?:\{-#\s*SOURCE\s*#-\}\s*)?(?:safe\s+)?(?:qualified\s+)?(?:"[^"]*"\s*)?([\w.\']+)'
)
_SPLICE = re.compile(rb"\$\(.*")
_READS_FILES = re.compile(rb"TemplateHaskell|QuasiQuotes|\$\(|#\s*include")
_PREPROCESSOR = re.compile(rb"-pgm[FLP][\s=]*+(?!hspec-discover|tasty-discover|markdown-unlit)")
_TEMPLATES = re.compile(rb"Language\.Haskell\.TH|TemplateHaskell")
_DOES_IO = re.compile(rb"\b(q?[rR]unIO|liftIO|unsafe\w*IO\w*|unsafeLocalState)\b")


def is_description(name: str) -> bool:
    """Of a package or a project, for Cabal, Stack or hpack."""
    return bool(_DESCRIPTION.fullmatch(os.path.basename(name)))


def is_haskell(name: str) -> bool:
    return name.endswith(SUFFIXES)


def words_of(text: bytes) -> set[str]:
    """Of a description, a script or a command. A flag such as -i../src gives its path."""
    words = _WORD.findall(_PROSE_FIELD.sub(b"", _COMMENT.sub(b"", text)))
    return {_FLAG.sub("", os.fsdecode(word)) for word in words}


def literals_of(source: bytes) -> set[str]:
    found = (quoted or included for quoted, included in _LITERAL.findall(source))
    return {os.fsdecode(text) for text in found if b"\0" not in text}


def literals_in_splices(source: bytes) -> set[str]:
    return literals_of(b"\n".join(_SPLICE.findall(source)))


def imports_of(source: bytes) -> list[str]:
    return [os.fsdecode(name) for name in _IMPORT.findall(source)]


def may_read_files(source: bytes) -> bool:
    """While it is compiled."""
    return bool(_READS_FILES.search(source))


def may_do_io_in_splices(source: bytes) -> bool:
    return b"runIO" in source or bool(_TEMPLATES.search(source) and _DOES_IO.search(source))


def names_preprocessor(text: bytes) -> bool:
    """One that may be a script of the project's own."""
    return bool(_PREPROCESSOR.search(text))


def names_in(paths: Iterable[str]) -> set[str]:
    """The names of the files and folders that these go through."""
    return {name for path in paths for name in re.split(r"[/\s]", path)} - {"", ".", ".."}


def named_by_program(program: Path, names: Collection[str]) -> set[str]:
    """Those that are in a string of the program's, or of a library that is linked into it."""
    if not names or not program.stat().st_size:
        return set()
    ends = [(b"\0", b"\0"), (b"\0", b"/"), (b"/", b"\0")]
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return {
            name
            for name in names
            if any(content.find(before + os.fsencode(name) + after) >= 0 for before, after in ends)
        }
