"""The two files that a run folder's other files are derived from: its manifest and its trials."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from labkit.errors import InputError
from labkit.masking.secrets import Secrets
from labkit.measure import upgrade
from labkit.measure.machine import Condition, Machine
from labkit.measure.metrics import Metric

FORMAT = 1
MANIFEST = "manifest.json"
TRIALS = "trials.jsonl"
WARM_UP = 0
# The column in which a series keeps what a failed build printed, and what stands in for such text.
FAILURE_COLUMN, WITHHELD = "failure", "[withheld]"
# A variant that has failed this often and never worked is not tried again.
FAILURES_TO_GIVE_UP = 2


class Facts(BaseModel, frozen=True, defer_build=True):
    """The base of a study's record in the manifest: what its report needs besides trials.

    A field added after a release needs a default, or a line in `upgrade`, so that its runs open.
    """


class BenchmarkPlan(BaseModel, frozen=True):
    """`variants` maps each name, the baseline first, to its caveats."""

    name: str
    variants: dict[str, dict[str, str]]
    factors: dict[str, str | int | float]
    answer_group: str
    rounds: int
    may_fail: bool = False
    answers_may_differ: bool = False


class Manifest(BaseModel, frozen=True):
    """`files` holds the hashes of watched files, and is None until the warm-up has sorted them.
    `fingerprint` stands for the secrets that are masked. `subject` names the user's project.

    While `searching`, more `benchmarks` may follow. A run on a cluster has `machines`, by the names
    that its trials give them; its `machine` is the one that set the experiment up, and
    `workers` how many the cluster had then. A benchmark that may be given more rounds has `looks`:
    the numbers of rounds after which that was decided, of which the last is in force.
    """

    format: int = FORMAT
    labkit: str
    notebook: str
    subject: str = ""
    started: str
    parameters: dict[str, Any]
    fingerprint: str | None = None
    seed: int | None = None
    machine: Machine
    machines: dict[str, Machine] | None = None
    workers: int | None = None
    conditions: list[Condition] = []
    toolchains: dict[str, str] = {}
    inputs: dict[str, str]
    files: dict[str, str] | None = None
    warmups: int = 0
    metrics: dict[str, Metric] = {}
    benchmarks: list[BenchmarkPlan] = []
    looks: dict[str, list[int]] = {}
    searching: bool = False
    facts: dict[str, Any] = {}


class Trial(BaseModel, frozen=True):
    """One line of `trials.jsonl`. Round 0 is the warm-up, which is stored only if it fails.

    `other_cpu_s` is what the rest of the machine used meanwhile. It is counted in clock ticks, so
    only its sum over many short trials means anything.
    """

    benchmark: str
    variant: str
    round: int
    status: Literal["ok", "failed", "timed out"]
    ended: str
    took_s: float = 0
    other_cpu_s: float = 0
    values: dict[str, int | float] = {}
    answer: str | None = None
    exit_status: int | None = None
    series: dict[str, str] = {}
    reason: str = ""
    stderr: str = ""
    machine: str = ""

    @property
    def key(self) -> tuple[str, str, int]:
        return (self.benchmark, self.variant, self.round)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}.")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise InputError(
                f"{folder} has format {content['format']}, and this labkit reads up to {FORMAT}. "
                "Upgrade labkit to open it."
            )
        return Manifest.model_validate(upgrade.manifest(content, clear_secrets(folder)))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged or is not labkit's. Use another folder.") from None


def clear_secrets(folder: Path) -> Secrets:
    """Those that an earlier release stored in this folder unmasked."""
    return upgrade.secrets_in(folder / MANIFEST) or Secrets()


def read_trials(folder: Path) -> list[Trial]:
    """Every finished trial. A last line cut short by a crash is no trial."""
    path = folder / TRIALS
    lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n") if path.exists() else []
    trials: dict[tuple[str, str, int], Trial] = {}
    for number, line in enumerate(lines, start=1):
        try:
            trial = Trial.model_validate_json(line)
        except ValidationError:
            if number == len(lines) or not line.strip():
                continue
            raise InputError(
                f"Line {number} of {path} is damaged. Delete that line; the others are whole."
            ) from None
        trials.setdefault(trial.key, trial)
    if (secrets := upgrade.secrets_in(folder / MANIFEST)) is None:
        return list(trials.values())
    return [each.model_copy(update=upgrade.trial(vars(each), secrets)) for each in trials.values()]
