"""Tell a language server how a copy of a project is built, and with which further flags."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from labkit.errors import InputError
from labkit.project.mentions import is_description
from labkit.project.sources import source_roots

CRADLE = "hie.yaml"


def provide_cradle(copy: Path, paths: Mapping[str, str], flags: Sequence[str]) -> str:
    """Writes a direct cradle where the project has no other. Says which the servers will use.

    `paths` are the files, by module. A module of no certain name goes by its path.
    """
    names = [path.name for path in copy.iterdir()]
    if CRADLE not in names and not any(map(is_description, names)):
        _write_direct_cradle(copy, paths, flags)
        return "a direct cradle that lists every module"
    if flags:
        _add_flags(copy, names, flags)
    return f"its own {CRADLE}" if CRADLE in names else "its Cabal or Stack files"


def _write_direct_cradle(copy: Path, paths: Mapping[str, str], flags: Sequence[str]) -> None:
    roots = source_roots({path: module for module, path in paths.items()})
    # The first check of the whole project covers only the modules that are listed.
    targets = [
        module if f"./{path}".endswith(f"/{module.replace('.', '/')}.hs") else f"./{path}"
        for module, path in paths.items()
    ]
    arguments = [*flags, *(f"-i{root}" for root in roots), *targets]
    _replace(copy / CRADLE, yaml.safe_dump({"cradle": {"direct": {"arguments": arguments}}}))


def _add_flags(copy: Path, names: Sequence[str], flags: Sequence[str]) -> None:
    own = _mapping(copy / CRADLE) if CRADLE in names else {}
    cradle = own.get("cradle") or {}
    if "direct" in cradle:
        cradle["direct"]["arguments"] += flags
        _replace(copy / CRADLE, yaml.safe_dump(own))
        return
    if cradle and not {"cabal", "stack"} & set(cradle):
        raise InputError(f"labkit cannot add flags to this kind of {CRADLE}. Put them into it.")
    local = copy / "cabal.project.local"
    before = local.read_text("utf-8") if local.exists() else ""
    _replace(
        local, f"{before}\nprogram-options\n  ghc-options: {' '.join(map(json.dumps, flags))}\n"
    )
    if "stack.yaml" in names:
        described = _mapping(copy / "stack.yaml")
        options = described.setdefault("ghc-options", {})
        options["$locals"] = " ".join([options.get("$locals", ""), *map(json.dumps, flags)])
        _replace(copy / "stack.yaml", yaml.safe_dump(described))


def _mapping(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()) or {})
    except (yaml.YAMLError, TypeError, ValueError):
        raise InputError(f"{path.name} is not a YAML mapping. Mend it.") from None


def _replace(path: Path, text: str) -> None:
    path.unlink(missing_ok=True)  # it may be a link to a file that others share
    path.write_text(text, "utf-8")
