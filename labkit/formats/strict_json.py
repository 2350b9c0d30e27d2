"""JSON that every parser takes."""

import json


def strict_json(value: object) -> str:
    """JSON has no NaN or Infinity, so a figure that is not finite is null."""
    finite = json.loads(json.dumps(value), parse_constant=lambda _: None)
    return json.dumps(finite, indent=1)
