"""Write docs/python.md from the docstrings of labkit's public names: `make reference`."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import labkit
from labkit.commands import command_names

PAGE = Path(__file__).parent.parent / "docs/python.md"

_OPENING = """# Python reference

Every command is also one call, which returns a pandas DataFrame or a `Run`:

```console
$ python -c 'import labkit; print(labkit.read("data/examples/default.log")["format"][0])'
rts-gclog
```

`make reference` writes this page from the docstrings, which `help(labkit.read)` shows too.
"""
_OF_A_RUN = (
    "results",
    "comparisons",
    "claims",
    "failures",
    "missing_trials",
    "load_warning",
    "series",
    "values",
    "compare",
    "caveat",
)
_PARAMETER = re.compile(r"^(\w+): (.*)$", re.M)


def call_of(name: str, function: Callable[..., object]) -> str:
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return textwrap.fill(f"{name}{inspect.Signature(parameters)}", 100, subsequent_indent="    ")


def entry(name: str, value: object) -> str:
    text = _PARAMETER.sub(r"- `\1`: \2", inspect.getdoc(value) or "")
    is_error = isinstance(value, type) and issubclass(value, Exception)
    if not callable(value) or is_error:
        return f"### `{name}`\n\n{text}\n"
    return f"### `{name}`\n\n```\n{call_of(name, value)}\n```\n\n{text}\n"


def sections() -> Iterator[tuple[str, dict[str, object]]]:
    public = {name: getattr(labkit, name) for name in sorted(labkit.__all__)}
    show = public.pop("show")
    own_work = {name: public.pop(name) for name in sorted([*command_names(), "splice_plugin"])}
    errors = {name: public.pop(name) for name in list(public) if name.endswith("Error")}
    run = {"labkit.Run": public.pop("Run")}
    run |= {f"run.{name}": getattr(labkit.Run, name) for name in _OF_A_RUN}

    def qualified(values: dict[str, object]) -> dict[str, object]:
        return {f"labkit.{name}": value for name, value in values.items()}

    yield "Your own work", qualified(own_work)
    yield "Studies, notebooks and sites", qualified(public)
    yield "A run", run
    yield "Parts of a report", qualified({f"show.{n}": getattr(show, n) for n in show.__all__})
    yield "Errors", qualified(errors)


def page() -> str:
    parts = [_OPENING]
    for heading, values in sections():
        parts += [f"## {heading}\n", *(entry(name, value) for name, value in values.items())]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
