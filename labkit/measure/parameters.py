"""A parameter's one home: a typed field that gives its flag, keyword, widget and cell line."""

import difflib
import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from labkit.errors import InputError
from labkit.masking.secrets import Secrets

_FLAG = re.compile(r"“[^”]*”|(?<!\S)--[a-z][a-z-]*")  # what is quoted is the user's


@dataclass(frozen=True)
class Spelling:
    """How a command takes a parameter: as an option, its one word, its `words` or the `rest`."""

    place: Literal["option", "word", "words", "rest", "notebook only"] = "option"
    flag: str | None = None
    metavar: str | None = None


def option(
    default: object, meaning: str, *, flag: str | None = None, metavar: str | None = None
) -> Any:
    """Its flag is its name with dashes, unless `flag` is given. A list's flag is repeatable."""
    return _field(default, meaning, Spelling("option", flag, metavar))


def operand(default: object, meaning: str, *, metavar: str, many: bool = False) -> Any:
    """What a command works on. A shell and Python must give it; a notebook has the default."""
    return _field(default, meaning, Spelling("words" if many else "word", metavar=metavar))


def rest(meaning: str, *, metavar: str) -> Any:
    """Any words that follow a command's operand."""
    return _field([], meaning, Spelling("rest", metavar=metavar))


def notebook_only(default: object, meaning: str) -> Any:
    return _field(default, meaning, Spelling("notebook only"))


def _field(default: object, meaning: str, spelling: Spelling) -> Any:
    field: Any = Field(default=default, description=meaning)
    field.metadata.append(spelling)
    return field


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    meaning: str
    spelling: Spelling
    is_list: bool
    choices: tuple[Any, ...]

    @property
    def is_operand(self) -> bool:
        return self.spelling.place in ("word", "words")

    @property
    def flag(self) -> str:
        dashed = self.name.replace("_", "-")
        return self.spelling.flag or (f"--no-{dashed}" if self.default is True else f"--{dashed}")


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def in_own_names(cls, message: str) -> str:
        """For a notebook: each of a command's flags in `message` as the name of its parameter."""
        names = {each.flag: each.name for each in cls.described().values()}
        first, newline, output = message.partition("\n")  # the rest is what a tool printed
        return _FLAG.sub(lambda flag: names.get(flag[0], flag[0]), first) + newline + output

    @classmethod
    def described(cls) -> dict[str, Parameter]:
        """Every parameter, a class's own before those that it inherits."""
        schemas = cls.model_json_schema()["properties"]
        names = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
        found = {}
        for name in (name for name in names if name in cls.model_fields):
            field = cls.model_fields[name]
            schema = schemas[name].get("anyOf", [schemas[name]])[0]
            spellings = [mark for mark in field.metadata if isinstance(mark, Spelling)]
            found[name] = Parameter(
                name=name,
                default=field.get_default(call_default_factory=True),
                meaning=field.description or "",
                spelling=spellings[0] if spellings else Spelling(),
                is_list=schema.get("type") == "array",
                choices=tuple(schema.get("items", schema).get("enum", ())),
            )
        return found

    @classmethod
    def from_call(cls, given: Mapping[str, object]) -> Self:
        """From a shell or Python, where an operand may mean more than it does in a notebook."""
        return cls.parse(given)

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        """Refuses an unknown name or an ill-typed value, and names the valid ones."""
        fields = cls.model_fields
        valid = f"The parameters are: {', '.join(fields) or 'none'}."
        for name in given:
            if name not in fields:
                close = difflib.get_close_matches(str(name), fields, n=1)
                guess = f" Did you mean {close[0]!r}?" if close else ""
                raise InputError(f"Unknown parameter {name!r}.{guess} {valid}")
        try:
            return cls.model_validate(dict(given))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            name = str(error["loc"][0]) if error["loc"] else "values"
            rule = error["msg"].removeprefix("Value error, ").rstrip(".")
            is_list = name in fields and cls.described()[name].is_list
            hint = " Write a list as '[a, b]'." if is_list else ""
            secrets = Secrets(given)
            value = _brief(secrets.masked({name: given.get(name)})[name])
            raise InputError(
                f"Bad parameter {name} = {value}: {secrets.mask(rule)}.{hint} {valid}"
            ) from None


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
