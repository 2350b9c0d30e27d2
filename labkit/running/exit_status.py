"""`--exit-status`: the statuses besides 0 with which a program normally ends, as a linter does."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from labkit.measure.parameters import option
from labkit.measure.value_types import Items, Whole

# A shell or a wrapper reports a child's death by a signal as 128 plus its number.
_FROM_SIGNALS = range(129, 193)


def _plain_statuses(statuses: list[int]) -> list[int]:
    """In one order, so that the same statuses make the same run."""
    for status in statuses:
        if status in _FROM_SIGNALS:
            raise ValueError(f"{status} is how a shell reports a signal, which is never accepted")
    return sorted(set(statuses) - {0})


ExitStatuses = Annotated[
    Items[Annotated[Whole, Field(ge=0, le=255)]], AfterValidator(_plain_statuses)
]


def exit_status_option() -> Any:
    return option([], "an exit status to accept besides 0, such as a linter's 1", metavar="N")
