"""Undo what terminals, CI logs, mail and Markdown add to a tool's output."""

import re

_COLOR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_DATE = r"\d{4}-\d\d-\d\d[T ]"
_MARKS = (
    r">+(?= |$)",  # a quotation
    rf"\[?(?:{_DATE})?{_TIME}\]?:?(?: \d\d[OE]\+?)?(?=\s)",  # a time stamp, with GitLab's stream
    r"#\d+ \d+\.\d+(?=\s)",  # a step of docker build
    r"[\w.+-]{1,80} {0,80}>(?= |$)",  # nix and stack name the package
)
_JOB_AND_STEP = rf"(?:[^\t\n]{{1,200}}\t){{2}}\ufeff?(?={_DATE})"  # as `gh run view --log` has them
_MARGIN = re.compile(rf"^(?:{_JOB_AND_STEP})?(?:[ \t]*+(?:{'|'.join(_MARKS)})){{0,20}}[ \t]*", re.M)


def plain_lines(text: str) -> list[str]:
    """The lines of `text`, numbered as an editor does, less their colours and margins."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    return [line.rstrip() for line in _MARGIN.sub("", _COLOR.sub("", text)).split("\n")]
