"""What makes a run the same run, so that nothing else is ever mixed into its folder."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from labkit.errors import InputError, MeasurementError
from labkit.files import file_sha256, hide_home, without_home
from labkit.masking import fingerprint
from labkit.masking.secrets import Secrets
from labkit.measure.experiment import Benchmark
from labkit.measure.machine import this_machine
from labkit.measure.plans import Archive, Experiment, Plan, Search
from labkit.measure.records import BenchmarkPlan, Manifest
from labkit.measure.settings import FolderSettings, secrets_of


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def plan_of(benchmark: Benchmark, most_rounds: int) -> BenchmarkPlan:
    plan = BenchmarkPlan(
        name=benchmark.name,
        variants={variant.name: dict(variant.caveats) for variant in benchmark.variants},
        factors=dict(benchmark.factors),
        answer_group=benchmark.answer_group or benchmark.name,
        rounds=min(benchmark.rounds or most_rounds, most_rounds),
        may_fail=benchmark.may_fail,
        answers_may_differ=benchmark.answers_may_differ,
    )
    return BenchmarkPlan.model_validate(without_home(plan.model_dump()))


def new_manifest(notebook: str, settings: FolderSettings, plan: Plan) -> Manifest:
    measuring: dict[str, Any] = {}
    if not isinstance(plan, Archive):
        measuring = {"warmups": plan.warmups, "metrics": plan.metrics}
    if isinstance(plan, Experiment):
        measuring["benchmarks"] = [plan_of(each, plan.rounds) for each in plan.benchmarks]
    return _manifest(
        notebook=notebook,
        subject=secrets_of(settings).mask(settings.subject),
        parameters=secrets_of(settings).masked(settings.identity()),
        fingerprint=plan.fingerprint,
        seed=settings.identity().get("seed"),
        toolchains=plan.toolchains,
        inputs=plan.inputs,
        searching=isinstance(plan, Search),
        facts=plan.facts.model_dump(mode="json"),
        **measuring,
    )


def unmeasured_manifest(
    notebook: str, parameters: Mapping[str, Any], inputs: Mapping[str, str]
) -> Manifest:
    """For a notebook that runs no experiment."""
    return _manifest(
        notebook=notebook, parameters=Secrets(parameters).masked(parameters), inputs=inputs
    )


def _manifest(**fields: Any) -> Manifest:
    manifest = Manifest(labkit=version("labkit"), started=now(), machine=this_machine(), **fields)
    return Manifest.model_validate(without_home(manifest.model_dump(mode="json")))


def setup_differences(stored: Manifest, notebook: str, settings: FolderSettings) -> list[str]:
    """The differences that show before anything is installed or built."""
    if stored.notebook != notebook:
        return [f"it is a run of {stored.notebook}, not {notebook}"]
    # A parameter that is newer than the run had, in effect, its default.
    defaults = {name: field.default for name, field in type(settings).model_fields.items()}
    wanted = without_home(secrets_of(settings).masked(settings.identity()))
    recorded = {name: stored.parameters.get(name, defaults[name]) for name in wanted}
    found = _changes("parameter", recorded, wanted)
    was_on_cluster = stored.machines is not None
    if was_on_cluster != bool(getattr(settings, "scheduler", None)):
        return [*found, f"it was measured {'on a' if was_on_cluster else 'without a'} cluster"]
    machine = stored.machine if was_on_cluster else this_machine()
    return [*found, *_changes("the machine's", asdict(stored.machine), asdict(machine))]


def experiment_differences(
    stored: Manifest, wanted: Manifest, files: "WatchedFiles | None"
) -> list[str]:
    found = _changes("toolchain", stored.toolchains, wanted.toolchains)
    names = sorted(stored.inputs | wanted.inputs)
    changed = [name for name in names if stored.inputs.get(name) != wanted.inputs.get(name)]
    if files:
        changed += [name for name, was in (stored.files or {}).items() if files.hash(name) != was]
    found += [f"{name} has changed" for name in changed]
    if fingerprint.differ(stored.fingerprint, wanted.fingerprint):
        found.append("a secret in its commands has changed")
    is_same_plan = wanted.searching or stored.benchmarks == wanted.benchmarks
    if not found and not (is_same_plan and stored.metrics == wanted.metrics):
        found.append("its variants, rounds or metrics are not these")
    return found


def refuse_differences(folder: Path, differences: list[str]) -> None:
    if differences:
        raise InputError(
            f"{folder} holds a different run: {'; '.join(differences)}. Choose another folder."
        )


def _changes(kind: str, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    return [
        f"{kind} {name} was {stored.get(name)!r} and is now {wanted.get(name)!r}"
        for name in {**stored, **wanted}
        if stored.get(name) != wanted.get(name)
    ]


class WatchedFiles:
    """The user's programs and inputs, which may be rebuilt or edited while a run goes on."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self._paths = {hide_home(name): path for name, path in paths.items()}
        self._stamps = {name: self._stamp(name) for name in self._paths}

    def hash(self, name: str) -> str | None:
        path = self._paths.get(name)
        return file_sha256(path) if path and path.is_file() else None

    def untouched(self) -> dict[str, str]:
        """The hash of each file that nothing has written to since this object was made."""
        same = (name for name, stamp in self._stamps.items() if self._stamp(name) == stamp)
        return {name: digest for name in same if (digest := self.hash(name))}

    def require_unchanged(self, hashes: Mapping[str, str]) -> None:
        for name, digest in hashes.items():
            if (stamp := self._stamp(name)) != self._stamps[name]:
                if self.hash(name) != digest:
                    raise MeasurementError(
                        f"{name} changed during the run, so the last trial was dropped. "
                        "Restore it to resume, or start a new run."
                    )
                self._stamps[name] = stamp

    def _stamp(self, name: str) -> tuple[int, int, int] | None:
        try:
            status = self._paths[name].stat()
        except FileNotFoundError:
            return None
        return (status.st_ino, status.st_size, status.st_ctime_ns)
