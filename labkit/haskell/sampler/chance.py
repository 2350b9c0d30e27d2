"""How far chance moves a figure that is counted in samples."""

import math
from statistics import NormalDist

from labkit.measure.stats import CONFIDENCE

# With fewer, a share of a half is not known to within 14 points.
FEWEST_SAMPLES = 50

_DEVIATIONS = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def share_interval(share: float, samples: float) -> tuple[float, float]:
    """Wilson's score interval (1927), which stays between 0 and 1."""
    pull = _DEVIATIONS**2 / samples
    middle = share + pull / 2
    reach = math.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    return max((middle - reach) / (1 + pull), 0), min((middle + reach) / (1 + pull), 1)


def standard_error(before: float, after: float, sample_size: float) -> float:
    """Of the difference of two amounts, each a Poisson count of samples of that size."""
    return math.sqrt((before + after + sample_size) * sample_size)
