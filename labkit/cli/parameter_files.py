"""Read `-f FILE.yaml`."""

from pathlib import Path

import yaml

from labkit.errors import InputError

MOST_BYTES = 2**20
MOST_DEPTH = 20


def read_parameters(path: Path) -> dict[str, object]:
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is over 1 MiB, which is too large for parameters.")
    try:
        _check_shape(path, content)
        parameters = yaml.safe_load(content)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}. Write lines of `name: value`.") from None
    except (yaml.YAMLError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read ({cause}). Save it as YAML, in UTF-8.") from None
    if not isinstance(parameters, dict | None):
        raise InputError(f"{path} holds no parameters. Write lines of `name: value`.")
    return parameters or {}


def _check_shape(path: Path, content: bytes) -> None:
    """Refuse what PyYAML would take silently or slowly: a repeated name, aliases, deep nesting."""
    depth = 0
    for event in yaml.parse(content):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise InputError(f"{path} uses the alias *{event.anchor}. Write the value out.")
        if depth > MOST_DEPTH:
            raise InputError(f"{path} nests more than {MOST_DEPTH} deep. Flatten it.")
    if isinstance(root := yaml.compose(content), yaml.MappingNode):
        seen = set()
        for key, _ in root.value:
            if str(key.value) in seen:
                raise InputError(f"{path} sets {key.value} twice. Keep one.")
            seen.add(str(key.value))
