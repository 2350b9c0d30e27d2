"""What a run of `compare` stores."""

from labkit.measure.records import Facts

BENCHMARK = "commands"


class CompareFacts(Facts, frozen=True):
    rss_floor_bytes: int = 0
