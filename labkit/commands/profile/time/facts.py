"""What a run folder keeps of the time profile, as records."""

from labkit.commands.profile.series import series_of
from labkit.commands.profile.settings import TIME
from labkit.measure.records import Facts
from labkit.measure.run import Run


class Cost(Facts, frozen=True):
    source: str
    name: str
    text: str
    share: float


class TimeProfile(Facts, frozen=True):
    """`work` is what the shares of time are shares of, counted in `work_unit`."""

    time: list[Cost]
    work: float | None
    work_unit: str


def time_of(run: Run) -> TimeProfile:
    works = [each for trial in run.trials(TIME) for each in trial.values.items()]
    unit, work = works[0] if works else ("", None)
    return TimeProfile(
        time=list(map(Cost.model_validate, series_of(run, TIME, "costs").to_dict("records"))),
        work=work,
        work_unit=unit,
    )
