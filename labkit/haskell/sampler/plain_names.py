"""The names that an author wrote, from those that the optimiser made of them."""

import re

# Workers, specialisations, default methods, join points, and functions that were floated out.
_MARKS = re.compile(r"(?:\$(?:dm|[wsjc])|poly_)+(?=.)")
_LOCAL_PART = re.compile(r"(?<=.)_(?:\$.*|(?:go|lvl|loop|poly)\w*)$")
_INSTANCE = re.compile(r"\$f(.+?)(?:_(.+)|\d*)")
# GHC numbers what it splits off a function. These numbers are more likely the author's.
_OWN_NUMBER = re.compile(
    r"(?:(?:fold|scan)[lr]1|(?:zip|zipWith|lift[AM])[2-7]|\D(?:8|16|32|64|128|256|512))$"
)
_MEANINGLESS = re.compile(r"(?:go|lvl|sat|ds|wild|loop|eta|exit|fail|karg|lgo|xs|\$?[a-z])?'*")


def plain_name(name: str) -> str:
    """Empty where it is only a local name such as `go`. `$fOrdList_$ccompare1` is
    `compare (OrdList)`."""
    name = _unmarked(name)
    if instance := _INSTANCE.fullmatch(name):
        head, member = instance.groups()
        method = plain_name(member or "")
        if method and "$c" not in member:  # a helper, which is named after its first user
            return method
        return f"{method} ({head})" if method else f"instance {head}"
    name = _LOCAL_PART.sub("", name)
    unnumbered = name.rstrip("0123456789")
    if _MEANINGLESS.fullmatch(unnumbered):
        return ""
    return name if _OWN_NUMBER.search(name) else unnumbered


def _unmarked(name: str) -> str:
    marks = _MARKS.match(name)
    return name[marks.end() :] if marks else name
