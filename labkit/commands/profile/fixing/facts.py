"""What a run folder keeps of the search for a patch, as records."""

from collections.abc import Sequence

from labkit.commands.profile.series import series_of
from labkit.measure.records import Facts
from labkit.measure.run import Run

FIX, PATCH_FILE = "fix", "fix.patch"
# Those of the profile and of the unchanged program are among them.
MOST_BUILDS, FIRST_BUILDS = 12, 2


class Attempt(Facts, frozen=True):
    """One build. With no `trouble`, it has a peak, which is a lower bound unless it is known."""

    edits: str
    count: int
    trouble: str
    peak_bytes: float
    is_peak_known: bool


class Fix(Facts, frozen=True):
    """`most_after_bytes` is the most that the peak can be. Times and RSS are medians."""

    patch: str
    edits: str
    count: int
    is_minimal: bool
    forces: bool
    before_bytes: float
    after_bytes: float
    most_after_bytes: float
    before_rss_bytes: float
    after_rss_bytes: float
    before_s: float
    after_s: float
    rounds: int
    time_ratio: float
    time_low: float
    time_high: float

    @property
    def residency_ratio(self) -> float:
        return self.after_bytes / self.before_bytes


class Fixing(Facts, frozen=True):
    """`obstacle` is why no patch could be tested. `patch_file` is empty in a copy of the run."""

    builds: int
    obstacle: str = ""
    attempts: Sequence[Attempt] = ()
    fix: Fix | None = None
    patch_file: str = ""


def fixing_of(run: Run) -> Fixing | None:
    """None without `--fix`."""

    def rows(kind: str, texts: Sequence[str]) -> list[dict[str, object]]:
        found = series_of(run, FIX, kind, texts).to_dict("records")
        return [{str(column): cell for column, cell in row.items()} for row in found]

    if not (search := rows("search", ["obstacle"])):
        return None
    fix, saved = next(iter(rows("fix", ["patch", "edits"])), None), run.folder / PATCH_FILE
    if fix and saved.is_file():  # a table hides the home folder, even in a line of source
        fix["patch"] = saved.read_bytes().decode(errors="replace")
        search[0]["patch_file"] = str(saved.absolute())
    attempts = rows("attempts", ["edits", "trouble"])
    return Fixing.model_validate(search[0] | {"attempts": attempts, "fix": fix})
