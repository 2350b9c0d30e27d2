"""A notebook's parameters, checked and converted from however they were typed."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from labkit.errors import InputError

MOST_ROUNDS = 100_000

Scale = Literal["smoke", "quick", "paper"]
Rounds = Annotated[int, Field(ge=1, le=MOST_ROUNDS)]
TimeLimit = Annotated[float, Field(ge=0.001, le=10_000_000)]

T = TypeVar("T")


def _each_once(items: list[T]) -> list[T]:
    return list(dict.fromkeys(items))


Selection = Annotated[list[T], Field(min_length=1), AfterValidator(_each_once)]


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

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
            return cls.model_validate(
                {
                    name: _convert(name, value, fields[name].annotation)
                    for name, value in given.items()
                }
            )
        except ValidationError as invalid:
            error = invalid.errors()[0]
            name = str(error["loc"][0]) if error["loc"] else "values"
            rule = error["msg"].removeprefix("Value error, ").rstrip(".")
            is_list = name in fields and get_origin(_required(fields[name].annotation)) is list
            hint = " Write a list as '[a, b]'." if is_list else ""
            raise InputError(
                f"Bad parameter {name} = {_brief(given.get(name))}: {rule}.{hint} {valid}"
            ) from None


class FolderSettings(Parameters):
    """What every notebook that fills a run folder takes."""

    out: str | None = None
    redraw: str | None = None

    @property
    def untouchable(self) -> Path | None:
        """A folder of the user's, in which no run folder is made unless `out` asks for it."""
        return None

    def identity(self) -> dict[str, Any]:
        """The parameters that say what is measured, as opposed to where it is kept."""
        return self.model_dump(mode="json", exclude={"out", "redraw", "scheduler"})


class Settings(FolderSettings):
    """What every notebook that measures takes."""

    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    time_limit_s: TimeLimit | None = None


class ClusterSettings(Settings):
    """For an experiment whose rounds can be measured on other machines."""

    scheduler: str | None = None


class StudySettings(ClusterSettings):
    """What every published study takes. `rounds` of None leaves the number to the scale."""

    scale: Scale = Field(
        default_factory=lambda: os.environ.get("LABKIT_SCALE", "quick"),
        validate_default=True,
    )
    rounds: Rounds | None = None


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def _required(annotation: Any) -> Any:
    """`annotation` without its `| None` and its constraints."""
    if get_origin(annotation) in (Union, UnionType):
        return _required(next(arm for arm in get_args(annotation) if arm is not NoneType))
    return _required(get_args(annotation)[0]) if get_origin(annotation) is Annotated else annotation


def choices_of(annotation: Any) -> tuple[Any, ...]:
    """The values of a `Literal`, or of a list of them; none for any other type."""
    wanted = _required(annotation)
    if get_origin(wanted) is list:
        return choices_of(get_args(wanted)[0])
    return get_args(wanted) if get_origin(wanted) is Literal else ()


def _convert(name: str, value: object, annotation: Any) -> object:
    """Undo what a command line or papermill did to a value, where the type says how."""
    wanted = _required(annotation)
    if NoneType in get_args(annotation) and value in (None, "", "None", "null"):
        return None
    if wanted is Any:
        return _load_yaml(name, value, yaml.SafeLoader) if isinstance(value, str) else value
    if get_origin(wanted) is list:
        if isinstance(value, str) and value.lstrip().startswith("["):
            value = _load_yaml(name, value, yaml.BaseLoader)  # keeps 9.10 from becoming 9.1
        items = value if isinstance(value, list | tuple) else [value]
        return [_convert(name, item, get_args(wanted)[0]) for item in items]
    # As text, True is no longer a valid number, and 7 is a valid folder name.
    return str(value) if isinstance(value, int | os.PathLike) else value


def _load_yaml(name: str, text: str, loader: type[yaml.BaseLoader | yaml.SafeLoader]) -> object:
    try:
        return yaml.load(text, loader)
    except (yaml.YAMLError, RecursionError):
        if not text.lstrip().startswith(("[", "{")):
            return text
        raise InputError(
            f"Bad parameter {name} = {_brief(text)}. Write a list as '[a, b]', and quote any "
            "item that holds a comma, colon or bracket."
        ) from None
