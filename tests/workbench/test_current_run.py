"""A notebook run by hand, cell by cell, shows a result only for the parameters that made it."""

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from labkit import InputError
from labkit.files import bundled

HEADING = "Name,Mean (ps),2*Stdev (ps)\n"


class ByHand:
    """One of labkit's notebooks in a shell that, as in JupyterLab, goes on after a failure."""

    def __init__(self, shell, name):
        cells = nbformat.read(bundled("notebooks") / f"{name}.ipynb", 4).cells
        tagged = {tag: cell.source for cell in cells for tag in cell.metadata.get("tags", [])}
        self.shell, self._parameters, self._answer = shell, tagged["parameters"], tagged["answer"]
        self._start = next(cell.source for cell in cells if "labkit.start(" in cell.source)

    def cell(self, source):
        """Its error, if it fails."""
        done = self.shell.run_cell(source, store_history=True)
        return done.error_before_exec or done.error_in_exec

    def set(self, line):
        return self.cell(f"{self._parameters}\n{line}")

    def start(self, before=""):
        return self.cell(f"{before}\n{self._start}")

    def answer(self):
        shown = []
        self.shell.user_ns["display"] = lambda *parts: shown.extend(parts)
        error = self.cell(self._answer)
        assert error is None or (isinstance(error, InputError) and not shown)
        return str(error or shown)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    yield shell
    shell.restore_sys_module_state()


@pytest.fixture
def notebook(shell, tmp_path):
    for name, mean in (("old", 100), ("slow", 300), ("fast", 50)):
        (tmp_path / name).write_text(f"{HEADING}a,{mean},1\n")
    notebook = ByHand(shell, "inspect")
    notebook.set("files = ['old', 'slow']")
    notebook.start()
    assert "worse in 1" in notebook.answer()
    return notebook


def test_after_a_failed_start_there_is_no_result_until_the_next(notebook):
    notebook.set("files = ['old', 'absent']")
    assert "absent is missing: it was looked for in" in str(notebook.start())
    assert "did not finish" in notebook.answer()
    notebook.set("files = ['old', 'fast']")
    notebook.start()
    assert "better in 1" in notebook.answer()


def test_a_failure_before_the_start_withdraws_the_result_and_names_its_folder(notebook):
    folder = notebook.shell.user_ns["run"].folder
    assert isinstance(notebook.start(before="1 / 0"), ZeroDivisionError)
    assert notebook.answer().endswith(f"The previous result is labkit.Run('{folder}').")


def test_a_changed_parameter_withdraws_the_result_until_it_is_changed_back(notebook):
    notebook.cell("files[1] = 'fast'")
    assert "The parameter files has changed" in notebook.answer()
    notebook.set("files = ['old', 'slow']")
    assert "worse in 1" in notebook.answer()


def test_nothing_is_measured_with_what_a_failed_parameters_cell_left(notebook):
    assert isinstance(notebook.set("files = ['old', 'fast'"), SyntaxError)
    assert "sets the parameters failed" in str(notebook.start())
    assert "sets the parameters failed" in notebook.answer()
    notebook.set("files = ['old', 'fast']")
    notebook.start()
    assert "better in 1" in notebook.answer()


def test_another_cells_failure_and_a_run_under_another_name_are_left_alone(notebook):
    assert isinstance(notebook.cell("before = run\nmistyped"), NameError)
    assert "worse in 1" in notebook.answer()
    notebook.set("files = ['old', 'fast']")
    notebook.cell("run = before")
    assert "worse in 1" in notebook.answer()


def test_a_parameter_of_the_users_own_counts_too(shell):
    notebook = ByHand(shell, "template")
    notebook.set("file = '/dev/null'\nrounds = 3")
    assert notebook.start() is None
    notebook.set("file = '/dev/zero'\nrounds = 3")
    assert "The parameter file has changed" in notebook.answer()
