"""What `+RTS -t` prints: one line or, with `--machine-readable`, a list of pairs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from labkit.formats.reading import Reading
from labkit.formats.rts_runs import command_in
from labkit.formats.rts_summary import as_number, generation_figures, in_bytes

_COUNT = r"(?<![\d.])(\d{1,20})"
_SECONDS = r"(?<![\d.])(-?\d{1,12}\.\d{1,9})"
_FIELDS: dict[tuple[str, ...], str] = {
    ("allocated_bytes",): rf"^<<ghc: {_COUNT} bytes,",
    ("collections",): rf"{_COUNT} GCs",
    ("mean_residency_bytes", "max_residency_bytes", "residency_samples"): (
        rf"{_COUNT}/{_COUNT} avg/max bytes residency \({_COUNT} samples"
    ),
    ("memory_in_use_mib",): rf"{_COUNT}M in use",
    **{
        (f"{phase.lower()}_cpu_s", f"{phase.lower()}_elapsed_s"): (
            rf"{_SECONDS} {phase} \({_SECONDS} elapsed"
        )
        for phase in ("INIT", "MUT", "GC")
    },
}
_MOST_WRAPPED_LINES = 8

_PAIR = re.compile(r'\( ?"([\w ]{1,60})", ?"(-?\d{1,20}(?:\.\d{1,12})?)" ?\)|(\])$')
_KEYS = {
    "bytes allocated": "allocated_bytes",
    "copied_bytes": "copied_bytes",
    "num_GCs": "collections",
    "average_bytes_used": "mean_residency_bytes",
    "max_bytes_used": "max_residency_bytes",
    "num_byte_usage_samples": "residency_samples",
    "max_slop_bytes": "max_slop_bytes",
    "peak_megabytes_allocated": "memory_in_use_mib",
    "n_capabilities": "capabilities",
    "sparks_converted": "sparks_converted",
    **{
        f"{phase}_{clock}_seconds": f"{phase.lower().removesuffix('ator')}_{ours}_s"
        for phase in ("init", "mut", "mutator", "GC", "exit", "total")
        for clock, ours in (("cpu", "cpu"), ("wall", "elapsed"))
    },
}
_GENERATION_KEYS = {
    "collections": "collections",
    "par_collections": "parallel",
    "cpu_seconds": "cpu_s",
    "wall_seconds": "elapsed_s",
    "max_pause_seconds": "max_pause_s",
}


def read_one_liners(lines: Sequence[str]) -> list[Reading]:
    readings = []
    for index, line in enumerate(lines):
        if "<<ghc: " not in line:
            continue
        *whole, last = line.split("<<ghc: ")[1:]
        if ":ghc>>" not in last:  # perhaps wrapped by a terminal or a mail program
            joined = " ".join([last, *lines[index + 1 : index + _MOST_WRAPPED_LINES]])
            joined = joined.partition("<<ghc: ")[0]
            last = joined if ":ghc>>" in joined else last
        for text in (*whole, last):
            body, end, _ = " ".join(f"<<ghc: {text}".split()).partition(":ghc>>")
            if figures := _fields(body):
                is_whole = end and all(names[0] in figures for names in _FIELDS)
                damage = "" if is_whole else f"line {index + 1} is cut or damaged"
                readings.append(_reading("rts-oneline", figures, damage, index, lines))
    return readings


def _fields(body: str) -> dict[str, float]:
    figures: dict[str, float] = {}
    for names, pattern in _FIELDS.items():
        if found := re.search(pattern, body):
            figures.update(zip(names, map(as_number, found.groups()), strict=True))
    return figures


@dataclass
class _List:
    first: int
    last: int
    pairs: dict[str, float] = field(default_factory=dict)
    is_closed: bool = False


def read_machine_readable(lines: Sequence[str]) -> list[Reading]:
    lists: list[_List] = []
    for index, line in enumerate(lines):
        if '",' not in line and not line.endswith("]"):
            continue
        for key, value, end in _PAIR.findall(line):
            current = lists[-1] if lists and not lists[-1].is_closed else None
            if key in _KEYS and (not current or key in current.pairs or key == "bytes allocated"):
                lists.append(current := _List(index, index))
            if current and key:
                current.pairs[key], current.last = as_number(value), index
            elif current and end:
                current.is_closed = index - current.last <= 2
    readings = []
    for each in lists:
        damage = "" if each.is_closed else f"is cut after line {each.last + 1}"
        if "bytes allocated" not in each.pairs:
            damage = f"lacks its beginning, before line {each.first + 1}"
        figures = _named(each.pairs)
        readings.append(_reading("rts-machine-readable", figures, damage, each.first, lines))
    return readings


def _named(pairs: Mapping[str, float]) -> dict[str, float]:
    figures = {name: pairs[key] for key, name in _KEYS.items() if key in pairs}
    if pairs.get("work_balance"):  # 0 also stands for "no parallel GC"
        figures["work_balance_pct"] = round(100 * pairs["work_balance"], 6)
    rows: list[dict[str, float]] = []
    while f"gen_{len(rows)}_collections" in pairs:
        keys = {f"gen_{len(rows)}_{key}": name for key, name in _GENERATION_KEYS.items()}
        stated = {name: pairs[key] for key, name in keys.items() if key in pairs}
        rows.append({"generation": len(rows), **stated})
    return generation_figures(rows) | figures


def _reading(
    name: str, figures: dict[str, float], damage: str, index: int, lines: Sequence[str]
) -> Reading:
    command = command_in(lines[index - 1]) if index else ""
    return Reading(name, in_bytes(figures), damage=damage, line=index + 1, command=command)
