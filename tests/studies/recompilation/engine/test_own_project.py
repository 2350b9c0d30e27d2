import pytest

from labkit.errors import InputError
from labkit.project.project import Project
from labkit.studies.recompilation.engine.own_project import survey


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def test_sources_as_really_saved(program, start, tmp_path):
    files = {
        "my src/Größe/Maß.hs": '\ufeffmodule Größe.Maß where\r\nwert :: String\r\nwert = "µ"\r\n',
        "my src/Use.hs": '\ufeff{-# LANGUAGE CPP #-}\r\nmodule Use where\r\n#include "n.h"\r\n'
        "import Größe.Maß\r\nimport Language.Haskell.TH\r\n"
        "x :: Int\r\nx = $(litE (integerL (toInteger (N + length wert))))\r\n",
        "my src/n.h": "#define N 41\n",
        "Setup.hs": "import Distribution.Nowhere\n",
        "dist-newstyle/Junk.hs": "not Haskell",
    }
    snapshot = Project.open(write(tmp_path / "a project", files)).snapshot
    copy = snapshot.copy_to(tmp_path / "the cöpy")
    workspace, graph, splicing = survey(program, snapshot, copy, ["-XTemplateHaskell"])
    assert graph.order == ("Größe.Maß", "Use")
    assert "Use" in splicing
    for expected_rebuilds in (2, 0):
        with start(workspace, "per-definition") as editor:
            assert editor.diagnostics() == []
            assert editor.splice_results()["Use"][0].endswith("42")
            assert len(editor.rebuilds) == expected_rebuilds


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        (
            {"A.hs": "module A where\nimport Data.Aeson\nimport Data.Map"},
            [],
            "imports Data.Aeson, which",
        ),
        (
            {"A.hs": "module A where\nimport B", "B.hs": "module B where\nimport A"},
            [],
            "A imports B imports A",
        ),
        ({"A.hs": "module A where", "b/A.hs": "module A where"}, [], "both A"),
        ({"A.hs": "module A where\nimport {-# SOURCE #-} B"}, [], "hs-boot"),
        (
            {"A.hs": "{-# LANGUAGE Nonsense #-}\nmodule A where"},
            [],
            "A.hs, line 1: Unsupported extension",
        ),
        ({"A.hs": "module A where"}, ["-fnonsense"], "check ghc_flags.*-fnonsense"),
        ({"A.lhs": "> module A where"}, [], "preprocessor"),
        ({"notes.txt": ""}, [], "no .hs file"),
        ({}, [], "is missing"),
    ],
)
def test_what_cannot_be_built_is_refused_in_one_line(files, flags, message, program, tmp_path):
    folder = write(tmp_path / "project", files)
    with pytest.raises(InputError, match=message) as refusal:
        survey(program, Project.open(folder).snapshot, folder, flags)
    assert "\n" not in str(refusal.value)
