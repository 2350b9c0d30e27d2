"""Shared by tests/ and notebooks/. nbval passes no parameters, so these go by environment."""

import os
import tempfile

import pytest


@pytest.fixture(autouse=True)
def _own_runs_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_RUNS", str(tmp_path / "runs"))


def pytest_configure(config):
    runs = tempfile.TemporaryDirectory(prefix="labkit-runs-")
    config.add_cleanup(runs.cleanup)
    os.environ.update(LABKIT_SCALE="smoke", LABKIT_RUNS=runs.name, JUPYTER_PREFER_ENV_PATH="1")
    # No test depends on a quiet machine, so none need queue behind a real measurement.
    os.environ["LABKIT_MEASURING"] = "1"
