"""What is measured of an editing session, by the study's names where it has them."""

from labkit.measure.metrics import Metric

LOAD = "initial load time"
PER_EDIT = "time per edit"

PUBLISHED_METRICS = {
    "time waiting for responses": Metric("s"),
    "time after responding": Metric("s"),
    "total time": Metric("s"),
    LOAD: Metric("s"),
    "average time per response": Metric("s"),
    "GHC rebuilds": Metric("count", exact=True),
    "max residency": Metric("bytes"),
    "bytes allocated": Metric("bytes"),
}
