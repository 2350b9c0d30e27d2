import sys

import nbformat

from labkit.progress import progress
from labkit.workbench.catalog import Notebook
from labkit.workbench.execution import execute


def test_progress_is_a_few_plain_lines_where_there_is_no_terminal(capsys):
    with progress("ghc", 1000, unit="B") as bar:
        for _ in range(1000):
            bar.update()
    first, *_, last = lines = capsys.readouterr().err.removesuffix("\n").split("\n")
    assert first == "ghc: 0%, 0/1000 [00:00<?, ?B/s]"
    assert last.startswith("ghc: 100%, 1000/1000 [")
    assert len(lines) < 10
    assert all(line.isprintable() for line in lines)


def test_a_notebooks_progress_is_a_bar_only_in_a_terminal(tmp_path, capsys, monkeypatch):
    code = "from labkit.progress import progress\nprogress('ghc', 1).close()\nprint(end='a\\rb')"
    document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    nbformat.write(document, tmp_path / "n.ipynb")
    execute(Notebook(tmp_path / "n.ipynb"), {})
    plain = capsys.readouterr().err
    assert "ghc: 0%, 0/1" in plain
    assert "\r" not in plain
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    execute(Notebook(tmp_path / "n.ipynb"), {})
    assert "\rghc:   0%|" in capsys.readouterr().err
