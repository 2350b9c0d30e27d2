"""The `.hp` file that `+RTS -h` writes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from labkit.formats.reading import Reading, filled

_COLUMNS = {"sample": "int64", "mut_cpu_s": "float64", "band": "str", "live_bytes": "int64"}
_BEGIN = re.compile(r"BEGIN_SAMPLE (\d{1,12}(?:\.\d{1,12})?)")
_MOST_DIGITS = 15


@dataclass
class _Profile:
    line: int
    job: str | None
    rows: list[tuple[int, float, str, int]] = field(default_factory=list)
    samples: int = 0
    censuses: int = 0
    last_line: int = 0
    ends_empty: bool = False
    damage: str = ""


def read_heap_profiles(lines: Sequence[str]) -> list[Reading]:
    profiles: list[_Profile] = []
    bands: dict[str, int] | None = None
    time_s = 0.0
    for number, line in enumerate(lines, start=1):
        if line.startswith('JOB "'):
            profiles.append(_Profile(number, line[5:].removesuffix('"').replace('""', '"')))
            bands = None
        elif not line or line.startswith("MARK ") or (profiles and profiles[-1].damage):
            continue
        elif bands is None:
            if begin := _BEGIN.fullmatch(line):
                profiles = profiles or [_Profile(number, None)]
                time_s, bands = float(begin[1]), {}
            elif line.startswith("END_SAMPLE") and profiles:
                profiles[-1].damage = f"the sample that ends at line {number} has no beginning"
        elif line.startswith("END_SAMPLE"):
            _add_sample(profiles[-1], time_s, bands, number)
            bands = None
        else:
            *label, size = line.rsplit(None, 1) or [""]
            if size.isdecimal() and len(size) <= _MOST_DIGITS and label != ["BEGIN_SAMPLE"]:
                band = label[0] if label else "(no name)"
                bands[band] = bands.get(band, 0) + int(size)  # a band can repeat within a sample
            else:
                profiles[-1].damage = f"is cut or damaged at line {number}"
    return [_reading(profile) for profile in profiles]


def _add_sample(profile: _Profile, time_s: float, bands: dict[str, int], line: int) -> None:
    profile.rows += [(profile.censuses, time_s, *pair) for pair in bands.items()]
    profile.samples += 1
    profile.censuses += bool(bands)
    profile.last_line, profile.ends_empty = line, not bands


def _reading(profile: _Profile) -> Reading:
    bands = pd.DataFrame(profile.rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    damage = profile.damage
    if not damage and not (profile.ends_empty and profile.samples > 1):
        damage = f"is cut after line {profile.last_line or profile.line}"
    elif not damage and profile.job is None:
        damage = f"lacks its beginning, before line {profile.line}"
    figures: dict[str, float] = {"samples": profile.samples}
    if len(bands) or not damage:
        figures["peak_bytes"] = peak_bytes(bands)
    return Reading("hp", figures, filled(bands=bands), damage, profile.line, profile.job or "")


def peak_bytes(bands: pd.DataFrame) -> int:
    return int(bands.groupby("sample")["live_bytes"].sum().max()) if len(bands) else 0


def read_heap_profile(text: str) -> pd.DataFrame:
    """A row per census and band of a text that holds one profile. A cut sample is left out."""
    empty = pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    found = read_heap_profiles(text.split("\n"))
    return found[0].tables.get("bands", empty) if found else empty
