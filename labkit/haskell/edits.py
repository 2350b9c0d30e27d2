"""The kinds of edit that the benchmarks and tests make to a generated project."""

from enum import StrEnum


class Edit(StrEnum):
    """Each can be repeated, and gives another text than the time before."""

    WHITE_SPACE = "white space"
    COMMENT = "comment"
    BODY = "function body"
    """Of a function that importers call, and splices reach if they reach the module."""
    UNREACHED_BODY = "unreached body"
    """Of an exported function that nothing calls."""
    SIGNATURE = "signature"
    EXPORT = "export"
    INSTANCE = "instance"
    REIFIED_TYPE = "reified type"
    """A new field in the record that the splices of importers reify."""
    IMPORT = "import"
    """Added, and removed by the next such edit."""
    ERROR = "error"
    """Made, and mended by the next such edit."""
    HELPER = "splice helper"
    """The body of a function that splices call. Only in a helper module."""
    DEPENDENT_FILE = "dependent file"
    """Only in a module whose splice reads a file."""


def with_white_space(text: bytes, times: int) -> bytes:
    """Any Haskell source, changed so that no line or column moves."""
    return text + b" " * times
