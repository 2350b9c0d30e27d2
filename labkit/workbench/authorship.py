"""Whether a notebook is one of labkit's own, unedited. Only a run of such a one is drawn again."""

import hashlib
import json
from typing import Any

from labkit.files import bundled
from labkit.measure.upgrade import UNMARKED_NOTEBOOKS
from labkit.workbench.catalog import Notebook, tagged

_MARK = "labkit_sources"


def is_todays(document: Any, name: str) -> bool:
    """`name` is that of the run's study."""
    path = bundled("notebooks") / f"{name}.ipynb"
    if not name.isidentifier() or not path.is_file():
        return False
    ours = Notebook(path)
    return ours.study is not None and _digest(document) == _digest(ours.document)


def mark(document: Any) -> None:
    """So that a later labkit, whose notebooks differ, knows this one for its own."""
    document.metadata[_MARK] = _digest(document)


def is_labkits(document: Any, name: str) -> bool:
    """Of this release or any other."""
    known = {document.metadata.get(_MARK), *UNMARKED_NOTEBOOKS.get(name, ())}
    return _digest(document) in known or is_todays(document, name)


def _digest(document: Any) -> str:
    own = (cell for cell in document.cells if not tagged(cell, "injected-parameters"))
    sources = [cell.source for cell in own if not tagged(cell, "lab-only")]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]
