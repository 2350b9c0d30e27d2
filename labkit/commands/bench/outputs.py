"""Whether two variants print the same."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from labkit.measure.run import Run

_LONGEST_LINE_BYTES = 2**24


def digest_without(output: Path, folder: Path) -> str:
    """Each variant has a `folder` of its own, and printing that is no difference."""
    digest, size, name = hashlib.sha256(), 0, os.fsencode(folder)
    resolved = os.fsencode(folder.resolve())
    with output.open("rb") as file:
        while block := file.read(2**20) + file.readline(_LONGEST_LINE_BYTES):
            block = block.replace(resolved, b"").replace(name, b"")
            digest.update(block)
            size += len(block)
    return f"{size} bytes, sha256 {digest.hexdigest()[:16]}"


def outputs_of(run: Run, benchmark: str, variant: str) -> set[str]:
    trials = (each for each in run.trials(benchmark) if each.variant == variant)
    return {each.answer for each in trials if each.answer is not None}


def differ(outputs: Collection[str], baseline: Collection[str]) -> bool:
    """Nothing can be held against a baseline whose own output varies."""
    return len(baseline) == 1 and any(each not in baseline for each in outputs)
