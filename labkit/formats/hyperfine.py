"""The file that `hyperfine --export-json` writes."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, zip_longest

import pandas as pd
from pydantic_core import from_json

from labkit.formats.reading import Reading

_START = re.compile(r'"results"\s*+:\s*+\[')
_LONGEST_S = 1e9


def read_hyperfine(lines: Sequence[str]) -> list[Reading]:
    text = "\n".join(lines)
    starts = [found.start() for found in _START.finditer(text)]
    readings, line, counted_to = [], 1, 0
    for start, end in pairwise([*starts, len(text)]):
        line, counted_to = line + text.count("\n", counted_to, start), start
        if reading := _reading("{" + text[start:end], line):
            readings.append(reading)
    return readings


def _reading(text: str, line: int) -> Reading | None:
    results, damage = [], ""
    with suppress(ValueError, RecursionError, KeyError):
        try:
            results = json.JSONDecoder().raw_decode(text)[0]["results"]
        except json.JSONDecodeError as error:
            damage = f"is cut or damaged at line {line + error.lineno - 1}"
            whole_values = text[: error.pos].rpartition(",")[0]
            results = from_json(whole_values, allow_partial=True)["results"]
    rows = []
    for number, result in enumerate(results if isinstance(results, list) else [], start=1):
        match result:
            case {"command": str(command), "times": list(times)} if all(map(_is_time, times)):
                codes = result.get("exit_codes")
                failed = [code != 0 for code in codes] if isinstance(codes, list) else []
                pairs = enumerate(zip_longest(times, failed[: len(times)], fillvalue=False), 1)
                rows += [(number, command, run, float(t), bad) for run, (t, bad) in pairs]
            case _:
                damage = damage or f"result {number} lacks its command or its times"
    if not rows:
        return None
    runs = pd.DataFrame(rows, columns=["benchmark", "command", "run", "elapsed_s", "failed"])
    figures: dict[str, float] = {"commands": runs["benchmark"].nunique(), "runs": len(runs)}
    return Reading("hyperfine", figures, {"runs": runs}, damage, line)


def _is_time(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < _LONGEST_S
