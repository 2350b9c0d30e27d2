"""The HLS study: `avoidance`, `serialized_core` and `stock_ghc`, on our `engine` and `sets`."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Loaded on first use, since each trial of the engine starts a Python that imports this package.
    if name == "explain_edit":
        return import_module(f"{__name__}.avoidance.explorer").explain_edit
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
