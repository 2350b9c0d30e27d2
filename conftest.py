"""Shared by tests/ and notebooks/. nbval passes no parameters, so these go by environment."""

import functools
import os
import tempfile
from pathlib import Path

import pytest

from labkit.files import cache_folder

# `make test-quick` runs what is in these, less the tests that are marked `slow` or take one of
# the fixtures below. In any run, a quick test that reaches for a toolchain fails.
QUICK = [
    "charts",
    "commands/bench/test_bisection.py",
    "commands/profile/test_fix_edits.py",
    "commands/profile/test_fix_search.py",
    "commands/read",
    "commands/test_command_lines.py",
    "commands/tune/test_estimate.py",
    "commands/tune/test_guesses.py",
    "formats",
    "haskell/test_body_edit.py",
    "haskell/test_critical_path.py",
    "haskell/test_definitions.py",
    "haskell/test_generator.py",
    "haskell/test_module_graph.py",
    "haskell/test_rts.py",
    "haskell/test_source_text.py",
    "haskell/test_symbols.py",
    "lsp",
    "masking/test_finding.py",
    "measure/test_claims.py",
    "measure/test_machine.py",
    "measure/test_process.py",
    "measure/test_runner.py",
    "measure/test_settings.py",
    "measure/test_stats.py",
    "project/test_snapshot.py",
    "studies/recompilation/engine/test_build_graph.py",
    "test_changes.py",
    "test_circles.py",
    "test_files.py",
    "test_manual_names.py",
    "test_progress.py",
    "test_units.py",
    "toolchains/test_npm.py",
    "workbench/test_current_run.py",
    "workbench/test_hiding_homes.py",
]
TOOLCHAIN_FIXTURES = {"build_tools", "git_lfs", "parallel_gc_folder", "probe", "program"}

# Slow to fill, and no larger after another run of the same tests.
BORROWED_FOLDERS = ["toolchains", "packages", "programs", "projects"]
USERS_CACHE = cache_folder()


@pytest.fixture(autouse=True)
def _own_runs_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_RUNS", str(tmp_path / "runs"))


def pytest_configure(config):
    runs = temporary_folder(config, "runs")
    os.environ.update(LABKIT_SCALE="smoke", LABKIT_RUNS=str(runs), JUPYTER_PREFER_ENV_PATH="1")
    # No test depends on a quiet machine, so none need queue behind a real measurement.
    os.environ["LABKIT_MEASURING"] = "1"
    paths = [str(config.rootpath / "tests/stubs"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


@pytest.hookimpl(tryfirst=True)  # before -m looks at the marks
def pytest_collection_modifyitems(config, items):
    places = [config.rootpath / "tests" / name for name in QUICK]
    if gone := [str(place) for place in places if not place.exists()]:
        raise pytest.UsageError(f"QUICK in conftest.py names what is not there: {gone}")
    files = {item.path for item in items}
    listed = {file for file in files if any(map(file.is_relative_to, places))}
    # Workers take a file at a time. With the short ones last, neither is left to finish alone.
    items.sort(key=lambda item: item.path in listed)
    for item in items:
        takes_toolchain = not TOOLCHAIN_FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
        if item.path in listed and not takes_toolchain and not item.get_closest_marker("slow"):
            item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A hook, since a fixture would come after those of wider scope, and not for notebooks."""
    make_cache = cache_without_toolchains if item.get_closest_marker("quick") else borrowing_cache
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABKIT_CACHE", str(make_cache(item.config)))
        return (yield)


@functools.cache
def borrowing_cache(config):
    """The tests' kept builds and jobs neither stay in the user's cache nor push anything out."""
    cache = temporary_folder(config, "cache")
    for name in BORROWED_FOLDERS:
        (USERS_CACHE / name).mkdir(parents=True, exist_ok=True)
        (cache / name).symlink_to(USERS_CACHE / name)
    return cache


@functools.cache
def cache_without_toolchains(config):
    """An install fails before it downloads, in any process, and its error names this file."""
    cache = temporary_folder(config, "cache")
    in_the_way = cache / "a-quick-test-gets-no-toolchain--mark-it-slow"
    in_the_way.touch()
    (cache / "toolchains").symlink_to(in_the_way)
    return cache


def temporary_folder(config, purpose):
    folder = tempfile.TemporaryDirectory(prefix=f"labkit-{purpose}-")
    config.add_cleanup(folder.cleanup)
    return Path(folder.name)
