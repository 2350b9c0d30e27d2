"""Programs that cross every kind of splice, of name in it, and of declaration so named."""

import re
from collections.abc import Callable
from itertools import product
from pathlib import Path

from splice_edits.cases import Case, parse_case

_NAME = re.compile(r"⟨(?:(pattern|type) )?(\w+)⟩")

# What Helper adds to `typed :: Code Q String` and `untyped :: Q Exp`, and how User splices it.
SPLICES = {
    "untyped": ("entry = untyped", "result = $entry"),
    "typed": ("entry = typed", "result = $$entry"),
    "nested": ("entry = [||reverse (reverse $$typed)||] :: Code Q String", "result = $$entry"),
    "declaration": (
        'entry = sequence [valD (varP (mkName "result")) (normalB untyped) []]',
        "entry",
    ),
    "pattern": (
        'entry = viewP [|const $untyped|] (varP (mkName "shown"))',
        "result = case () of $entry -> shown",
    ),
    "quasi-quote": (
        "entry = QuasiQuoter (const untyped) undefined undefined undefined",
        "result = [entry||]",
    ),
    "added-declaration": (
        'entry = do\n  name <- newName "added"\n  body <- untyped\n'
        "  addTopDecls [SigD name (ConT ''String), ValD (VarP name) (NormalB body) []]\n"
        "  varE name",
        "result = $entry",
    ),
}


def _plain(use: str) -> str:
    return _NAME.sub(r"\2", use)


def _quoted(use: str) -> str:
    return f"typed = [||{_plain(use)}||]"


def _unexported(use: str) -> str:
    return (
        f"typed = [||hidden||]\n\nhidden :: String\nhidden = {_plain(use)}\n{{-# INLINE hidden #-}}"
    )


def _evaluated(use: str) -> str:
    return f"typed = liftTyped ({_plain(use)})"


def _made_by(find_value: str, find_type: str) -> Callable[[str], str]:
    """The names are found in User's scope, when the splice runs."""

    def spliced(found: re.Match[str]) -> str:
        space, name = found.groups()
        if space == "type":
            return f'$(conT =<< {find_type} "{name}")'
        if space == "pattern":
            return f'$(flip conP [] =<< {find_value} "{name}")'
        return f'$({"conE" if name[0].isupper() else "varE"} =<< {find_value} "{name}")'

    return lambda use: f"typed = unsafeCodeCoerce [|{_NAME.sub(spliced, use)}|]"


NAMINGS = {
    "quoted": _quoted,
    "unexported": _unexported,
    "evaluated": _evaluated,
    "spelled": _made_by("(pure . mkName)", "(pure . mkName)"),
    "looked-up": _made_by("(fmap fromJust . lookupValueName)", "(fmap fromJust . lookupTypeName)"),
}

_PROGRAM = """{name} steady {traits}
-- Low
{low}
-- Far
module Far (module Low) where
import Low
-- Helper.hs
{{-# LANGUAGE TemplateHaskellQuotes, PatternSynonyms #-}}
{{-# OPTIONS_GHC -w #-}}
module Helper (entry) where
import Data.Maybe
import Language.Haskell.TH
import Language.Haskell.TH.Quote
import Language.Haskell.TH.Syntax
import Low

typed :: Code Q String
{typed}

untyped :: Q Exp
untyped = unTypeCode typed

{entry}
-- User
{splice}
"""


def _program(splice: str, naming: str, declaration: str) -> Case:
    heading, rest = declaration.split("\n", 1)
    low, use = rest.split("-- use\n")
    name, *traits = heading.split()
    entry, spliced = SPLICES[splice]
    text = _PROGRAM.format(
        name=f"{splice}/{naming}/{name}",
        traits=" ".join(traits),
        low=low,
        typed=NAMINGS[naming](use.strip()),
        entry=entry,
        splice=spliced,
    )
    return parse_case(text)


_TEXT = Path(__file__).with_name("declarations.txt").read_text("utf-8")
_DECLARATIONS = re.split(r"^== ", _TEXT, flags=re.M)[1:]
GENERATED = {
    case.name: case
    for case in (_program(*each) for each in product(SPLICES, NAMINGS, _DECLARATIONS))
}
