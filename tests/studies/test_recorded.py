import pytest

from labkit.files import bundled
from labkit.measure.claims import claims_table
from labkit.workbench.catalog import find_notebook

FOLDERS = sorted(path.parent for path in (bundled("data") / "recorded").glob("*/manifest.json"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_recorded_run_is_whole_and_still_gives_its_verdicts(folder):
    study = find_notebook(folder.name).study
    run = study.open(folder)
    assert (run.origin, run.manifest.parameters["scale"]) == ("recorded", "paper")
    assert run.failures.empty
    assert run.missing_trials == 0
    assert claims_table(study.claims(run))["verdict"].tolist() == run.claims["verdict"].tolist()
