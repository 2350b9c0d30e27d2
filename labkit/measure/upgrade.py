"""The one step that brings a run folder of an earlier release up to date as it is opened.

Opening changes no file. What a release never measured stays missing, and its study says so.
"""

from __future__ import annotations

import csv
import json
import pkgutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from labkit.lazy import pd
from labkit.masking.secrets import Secrets
from labkit.measure.claims import CLOSE_FACTOR, Verdict, claims_table

# The notebooks of b24f0c1 and 73f89d1, by the digest of their sources. They bear no mark of being
# labkit's own, as later ones do.
UNMARKED_NOTEBOOKS = {
    "bench": {"1a2bbdaef321db6b"},
    "compare": {"3402bc638ee3ae2e", "ca05fd8625e9fb8b"},
    "elm": {"46cdb251742e3018", "82724cc09ad9c5ec"},
    "ide": {"a5f88bb2da464f53"},
    "inspect": {"7458dd31c9647ff0", "ad06aa87767eac3f"},
    "interning": {"a55e1afb61a16e3e", "06720c3454d868f7"},
    "parallel_gc": {"b925d1c910e4357f", "b8938125af532d65"},
    "profile": {"e651d3ee2e0ff060"},
    "rebuilds": {"da2bfd86ffecec53", "5d114e56775390a3"},
    "recompilation": {"87007e4ff163f71f", "84c626b8415cf90d"},
    "rustc": {"b15f204bbd573b22", "170c1c18f93ab658"},
    "serialized_core": {"7d329f8cd1856f44", "f9b4d629595f50e2"},
    "stock_ghc": {"b4ea2d4f1286c39e", "f48bce53ca870417"},
    "tune": {"508db74691a7f850", "344c62f2563fc40f"},
}
_PACKAGES = {
    "recompilation": "recompilation.avoidance",
    "serialized_core": "recompilation.serialized_core",
    "stock_ghc": "recompilation.stock_ghc",
}
# In the series of an `inspect` run of b24f0c1, whose manifest does not name them.
_TEXT_COLUMNS = [
    *("band", "function", "command", "module", "reason", "file", "component"),
    *("example", "version", "configuration", "name"),
]


def secrets_in(manifest_file: Path) -> Secrets | None:
    """Those that the run holds in clear. None if it is of a release that masks them."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):  # reported elsewhere
        content = json.loads(manifest_file.read_bytes())
        if "fingerprint" not in content:
            logged = _logged_commands(manifest_file.parent, content)
            return Secrets(content["parameters"], *content["inputs"].values(), *logged)
    return None


def manifest(content: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    for reading in _readings(content):
        reading.setdefault("text_columns", _TEXT_COLUMNS)
    worded = ("parameters", "inputs", "files", "toolchains", "benchmarks", "facts")
    return content | {key: secrets.masked(content[key]) for key in worded if key in content}


def trial(fields: Mapping[str, Any], secrets: Secrets) -> dict[str, Any]:
    """The fields that change. Its series keep their names, since the files do."""
    if not secrets and not fields["stderr"]:
        return {}
    return {
        "benchmark": secrets.mask(fields["benchmark"]),
        "variant": secrets.mask(fields["variant"]),
        "answer": fields["answer"] and secrets.mask_known(fields["answer"]),
        "reason": secrets.mask_output(fields["reason"]),
        "stderr": secrets.mask_output(fields["stderr"]),
    }


def claims(stored: pd.DataFrame, run: Any) -> pd.DataFrame:
    """b24f0c1 judged sizes by a looser rule, and counted labkit's own checks as reproductions."""
    if "source" in stored or stored.empty:
        return stored
    if (name := run.manifest.notebook) in UNMARKED_NOTEBOOKS:
        # By name, as a notebook finds its study, since the studies are in a higher layer.
        study = pkgutil.resolve_name(f"labkit.studies.{_PACKAGES.get(name, name)}:STUDY")
        return claims_table(study.result(run).claims)
    # A study of the user's own, in which every claim is a ratio.
    is_close = (stored["measured"] / stored["published"]).between(1 / CLOSE_FACTOR, CLOSE_FACTOR)
    is_overstated = (stored["verdict"] == Verdict.REPRODUCED) & ~is_close
    verdicts = stored["verdict"].mask(is_overstated, str(Verdict.SAME_DIRECTION))
    return stored.assign(verdict=verdicts, source="study", kind="ratio")


def _readings(content: Mapping[str, Any]) -> list[dict[str, Any]]:
    logs = content.get("facts", {}).get("logs", []) if content["notebook"] == "inspect" else []
    return [log["reading"] for log in logs]


def _logged_commands(folder: Path, content: Mapping[str, Any]) -> list[str]:
    """Those in the logs that an `inspect` run has read."""
    commands = []
    for reading in _readings(content):
        commands.append(reading["command"])
        for name in reading["tables"].values() if reading["format"] == "hyperfine" else ():
            with (folder / "series" / Path(name).name).open(encoding="utf-8") as file:
                commands += [row["command"] for row in csv.DictReader(file) if "command" in row]
    return list(dict.fromkeys(commands))
