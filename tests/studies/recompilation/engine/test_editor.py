import pytest

from labkit.lsp.protocol import CodeAction, Location
from labkit.studies.recompilation.engine.build_graph import BuildGraph

LIB = "module Lib where\n\nanswer :: Int\nanswer = 42\n"
APP = "module App where\nimport Lib\nimport Data.List (sort)\ntotal xs = sum xs + answer\n"
TOP = "module Top where\nimport App ()\n"


def test_requests(start, write_project):
    workspace = write_project(Lib=LIB, App=APP)
    with start(workspace, "on-demand-bytecode") as editor:
        editor.wait_until_idle()
    with start(workspace, "on-demand-bytecode") as editor:
        editor.edit("App", APP.encode())
        at = editor.first_reference("App")
        assert at == Location("App", 4, 21)
        assert editor.hover(at) == ["Int"]
        assert editor.definition(at) == [Location("Lib", 4, 1)]
        assert editor.definition(Location("App", 4, 16)) == [Location("App", 4, 7)]
        assert editor.definition(Location("App", 4, 12)) == [Location("Data.Foldable")]
        assert editor.completions("App", "ans") == ["answer"]
        assert sorted(editor.code_actions("App")) == [
            CodeAction("add signature", 4, 4, "total :: Foldable t => t Int -> Int\n"),
            CodeAction("remove import", 3, 4, ""),
        ]


def test_a_request_is_answered_before_its_importers_are_rechecked(start, write_project):
    workspace = write_project(Lib=LIB, App=APP)
    with start(workspace, "baseline") as editor:
        editor.wait_until_idle()
        editor.rebuilds.clear()
        editor.edit("Lib", LIB.replace("Int", "Integer").encode())
        assert editor.completions("Lib", "ans") == ["answer"]
        assert [each.module for each in editor.rebuilds] == ["Lib"]
        editor.wait_until_idle()
        assert editor.rebuilds[-1][:3] == ("App", "import changed", "Lib changed")
    assert (workspace.folder / "Lib.hs").read_text() == LIB


@pytest.mark.parametrize("strategy", ["baseline", "per-definition"])
def test_an_import_cycle_is_named_and_can_be_turned_around(strategy, start, write_project):
    with start(write_project(Lib=LIB, App=APP, Top=TOP), strategy) as editor:
        editor.wait_until_idle()
        editor.edit("Lib", LIB.replace("\n\n", "\nimport Top ()\n").encode())
        cycle = "import cycle: App imports Lib imports Top imports App"
        assert [each.text for each in editor.diagnostics()] == [cycle] * 3
        editor.edit("App", b"module App where\n")
        assert editor.diagnostics() == []


def test_a_missing_dependent_file_can_be_mended(start, write_project):
    workspace = write_project(
        Use="{-# LANGUAGE TemplateHaskell #-}\nmodule Use where\n"
        "import Language.Haskell.TH.Syntax\n"
        'x :: String\nx = $(addDependentFile "f" >> runIO (readFile "f") >>= lift)\n'
    )
    with start(workspace, "per-definition") as editor:
        assert [each.severity for each in editor.diagnostics()] == ["error"]
        (workspace.folder / "f").write_text("here")
        editor.file_changed("f")
        assert editor.splice_results()["Use"][0].endswith('"here"')


@pytest.mark.parametrize("strategy", ["baseline", "per-definition"])
def test_a_new_import_far_below_comes_into_sight(strategy, start, write_project):
    """Each module is compiled against only those below it, so Mid's list of them must follow."""
    workspace = write_project(
        New="module New where\nimport Shared\ndata N = N\ninstance C N\n",
        Shared="module Shared where\nclass C a\n",
        Low="module Low where\nimport Shared ()\n",
        Mid="module Mid where\nimport Low ()\n",
        Top="{-# LANGUAGE TemplateHaskell #-}\nmodule Top where\nimport Mid ()\nimport Shared\n"
        "import Language.Haskell.TH\nx :: String\nx = $(stringE . pprint =<< reify ''C)\n",
    )
    with start(workspace, strategy) as editor:
        assert "New.N" not in editor.splice_results()["Top"][0]
        editor.edit("Low", b"module Low where\nimport New ()\n")
        assert "New.N" in editor.splice_results()["Top"][0]


def test_an_edit_near_the_top_does_not_visit_the_modules_below(start, write_project, monkeypatch):
    chain = {f"M{n}": f"module M{n} where\nimport M{n - 1} ()\n" for n in range(1, 12)}
    workspace = write_project(M0="module M0 where\n", **chain)
    with start(workspace, "on-demand-bytecode") as editor:
        editor.edit("M11", chain["M11"].encode())
        editor.wait_until_idle()
        visited, refresh = set(), BuildGraph._refresh
        monkeypatch.setattr(
            BuildGraph,
            "_refresh",
            lambda graph, node: (visited.add(node.key), refresh(graph, node)),
        )
        editor.edit("M11", chain["M11"].encode() + b" ")
        editor.completions("M11", "")
        editor.wait_until_idle()
    assert visited == {"M11", "M10"}
