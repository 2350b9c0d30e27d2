"""The projects in cases.txt, and the text of each in any state."""

import re
from dataclasses import dataclass, field
from pathlib import Path

State = tuple[int, ...]

_PLACE = re.compile("«(.*?)»")
_EXTENSIONS = (
    "DataKinds, DerivingStrategies, MagicHash, PatternSynonyms, RoleAnnotations, TypeFamilies, "
    "UnboxedTuples, ViewPatterns"
)
_TEMPLATES = "import Language.Haskell.TH\nimport Language.Haskell.TH.Syntax\n"
_OPENINGS = {
    "Helper": "{-# LANGUAGE TemplateHaskellQuotes #-}\nmodule Helper where\n"
    f"import Data.List\nimport Low\n{_TEMPLATES}",
    "User": "{-# LANGUAGE TemplateHaskell, QuasiQuotes #-}\nmodule User (result) where\n"
    "import Helper\nimport Language.Haskell.TH (mkName)\nimport Mid\n",
}
_DEFAULTS = {
    "Low": "",
    "Mid": "module Mid (module Far) where\nimport Far\n",
    "Far": "",
    "Main": "import User\n\nmain :: IO ()\nmain = putStrLn result\n",
}
# It is in a module that the splice runs, and nothing mentions it.
_UNRELATED = "\nunrelated :: Int -> Int\nunrelated n = n + «1|2|3»\n{-# NOINLINE unrelated #-}\n"


@dataclass(frozen=True)
class Case:
    name: str
    traits: tuple[str, ...]
    templates: dict[str, str] = field(hash=False)

    @property
    def choices(self) -> list[int]:
        """How many texts each place can have."""
        places = _PLACE.findall("".join(self.templates.values()))
        return [len(_alternatives(place)) for place in places]

    @property
    def first_state(self) -> State:
        return (0,) * len(self.choices)

    @property
    def unrelated_place(self) -> int:
        return _PLACE.findall("".join(self.templates.values())).index("1|2|3")

    def files(self, state: State, wakings: int = 0) -> dict[str, str]:
        """With another number of `wakings`, GHC compiles every module again."""
        chosen = iter(state)
        return {"Wake.hs": f"module Wake where\ntype Wake{wakings} = ()\n"} | {
            name: _PLACE.sub(lambda place: _alternatives(place[1])[next(chosen)], template)
            for name, template in self.templates.items()
        }


def _alternatives(place: str) -> list[str]:
    return [text.replace("\\|", "|") for text in re.split(r"(?<!\\)\|", place)]


def parse_case(text: str) -> Case:
    heading, *sections = re.split(r"^-- (\S+)\n", text, flags=re.M)
    name, *traits = heading.split()
    bodies = _DEFAULTS | dict(zip(sections[::2], sections[1::2], strict=True))
    bodies["Low"] += _UNRELATED
    return Case(name, tuple(traits), dict(_file(*each) for each in bodies.items()))


def _file(name: str, body: str) -> tuple[str, str]:
    if "." in name:
        return name, _importing_wake(body) if name.endswith(".hs") else body
    opening = _OPENINGS.get(name, "" if body.startswith("module") else f"module {name} where\n")
    return f"{name}.hs", _importing_wake(f"{{-# LANGUAGE {_EXTENSIONS} #-}}\n{opening}{body}")


def _importing_wake(text: str) -> str:
    return re.sub(r"^module .* where\n", r"\g<0>import Wake ()\n", text, count=1, flags=re.M)


_TEXTS = re.split(r"^== ", Path(__file__).with_name("cases.txt").read_text("utf-8"), flags=re.M)
CASES = {case.name: case for case in map(parse_case, _TEXTS[1:])}
