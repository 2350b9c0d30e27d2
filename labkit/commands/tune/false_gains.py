"""The ways in which flags make a server's figures better, and the server no better."""

import math
from collections.abc import Mapping

from labkit.commands.tune.settings import ELAPSED, GOAL_METRICS, TuneSettings
from labkit.running.pauses import LONGEST_PAUSE, MAJORS, MINORS

_MANY_MORE_PAUSES = 1.5
_SHORTER = 0.8


def false_gain(
    ours: Mapping[str, float], default: Mapping[str, float], settings: TuneSettings
) -> str:
    """Why the gain of a setting with the medians `ours` does not count. Empty if it does."""
    if settings.load is None or MAJORS not in ours or MAJORS not in default:
        return ""
    if ours[MAJORS] == 0 < default[MAJORS] and _gains_by_no_major(ours, default, settings):
        return "it only puts the major collections off until after the load, which has to be longer"
    has_more_pauses = ours[MINORS] > _MANY_MORE_PAUSES * default[MINORS]
    is_as_long = ours.get(LONGEST_PAUSE, 0) > _SHORTER * default.get(LONGEST_PAUSE, math.inf)
    if settings.goal == "p99" and has_more_pauses and is_as_long:
        return "it only hides the long pauses among more short ones"
    return ""


def _gains_by_no_major(
    ours: Mapping[str, float], default: Mapping[str, float], settings: TuneSettings
) -> bool:
    """A gain in time that is more than the default's major collections took is real."""
    if settings.minds_pauses:
        return True
    metric = GOAL_METRICS[settings.goal]
    if metric not in (ELAPSED, "total cpu"):
        return False
    return ours[metric] < default[metric] <= ours[metric] + default["major GC elapsed"]
