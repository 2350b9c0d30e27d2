"""What `node --print-opt-code` says about a function."""

import re

_SIZES = {
    "optimised body size": r"^Body \(size = (\d+)",
    "optimised instruction size": r"^Instructions \(size = (\d+)",
    "inlined functions": r"^Inlined functions \(count = (\d+)",
}


def optimised_code(log: str, source: str) -> dict[str, float]:
    """Of the last full compilation by TurboFan of the function whose text starts with the pattern
    `source`. Functions inside F2 and the like have no name. Empty if there was none."""
    for listing in reversed(log.split("--- Raw source ---\n")[1:]):
        is_turbofan = re.search(r"^compiler = turbofan", listing, re.M)
        if re.match(source, listing) and is_turbofan:
            found = {name: re.search(pattern, listing, re.M) for name, pattern in _SIZES.items()}
            return {name: float(figure[1]) for name, figure in found.items() if figure}
    return {}
