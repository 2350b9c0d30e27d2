"""`labkit rebuilds`, with real compilers and a real Cabal."""

import json
import re
import subprocess

import pytest

import labkit
from labkit import InputError, MeasurementError, Run
from labkit.commands.rebuilds.costs import edit_costs, tying_imports
from labkit.commands.rebuilds.editing import patch_change
from labkit.commands.rebuilds.result import conclude
from labkit.commands.rebuilds.survey import survey_of
from labkit.project.project import Project
from labkit.toolchains.ghc import find_ghc, ghc_environment

LEAF = "lib/Data/Leaf.lhs"
PATCH = """--- a/pkg/lib/Helper.hs
+++ b/pkg/lib/Helper.hs
@@ -2,2 +2,2 @@
 size :: Int
-size = 1
+size = 3"""
CABAL_FILE = """cabal-version: 2.4
name: toy
version: 1
library
  hs-source-dirs: lib, "more src"
  exposed-modules: Helper Gen Data.Leaf Spliced Apart Even Odd
  build-depends: base, template-haskell
  default-language: Haskell2010
executable toy
  hs-source-dirs: app
  main-is: Main.hs
  build-depends: base, toy
  default-language: Haskell2010
"""


def rebuilds(project, ghc="9.12.1", **options):
    options = {"advice": False, "rounds": 1, "report": False} | options
    table = labkit.rebuilds(project, ghc=ghc, **options)
    return table, Run(table.attrs["folder"])


def reasons(table, edit):
    return dict(table[table["edit"] == edit][["module", "reason"]].to_numpy())


def test_an_old_compiler_reruns_splices_and_the_newer_is_measured(cli, project, contents):
    before = contents(project)
    arguments = ["rebuilds", ".", "--edit", LEAF, "--ghc", "8.10.7", "--rounds", 1, "--json"]
    arguments += ["--try", "ghc", "--try", "core"]
    result = cli(*arguments, cwd=project, env=ghc_environment() | {"LABKIT_RUNS": "runs"})
    assert result.returncode == 0, result.stderr
    assert contents(project) == before
    assert sorted(path.name for path in project.iterdir()) == ["app", "lib", "more src"]
    ((edit, kind, rebuilt, _),) = (each.values() for each in json.loads(result.stdout))
    assert (edit, kind) == (LEAF, "comment")
    assert [(m["module"], m["reason"]) for m in rebuilt] == [("Data.Leaf", ""), ("Spliced", "TH")]
    assert all(module["seconds"] > 0 for module in rebuilt)

    run = Run(result.stderr.split("Report: ")[1].removesuffix("report.html\n"))
    assert run.median("remedies", "GHC 9.12.1", "GHC rebuilds") == 1
    cold, warm = run.manifest.benchmarks[-1].variants
    assert [run.median("start-up", name, "GHC rebuilds") for name in (warm, cold)] == [1, 4]
    page = (run.folder / "report.html").read_text()
    assert "Data.Leaf \N{RIGHTWARDS DASHED ARROW} Spliced" in page
    assert re.search(r"With GHC 9.12.1, the edit [^<]* GHC visits 1 module in place of 2", page)


@pytest.mark.parametrize("ghc", ["8.10.7", "9.12.1"])
def test_the_graph_is_ghcs_own_and_a_patch_reaches_the_splices(project, tmp_path, ghc):
    (tmp_path / "fix.diff").write_text(PATCH, "utf-16", newline="\r\n")
    table, run = rebuilds(
        project, ghc, edits=[LEAF], kind="export", patch=tmp_path / "fix.diff", rounds=2
    )
    assert run.values("patch: fix.diff", "as it is", "GHC rebuilds") == {1: 3, 2: 3}
    survey = survey_of(run)
    assert {module: set(names) for module, names in survey.graph.imports.items()} == {
        "Helper": set(),
        "Gen": {"Helper"},
        "Data.Leaf": set(),
        "Spliced": {"Gen", "Data.Leaf"},
        "Apart": {"Gen"},
        "Odd[boot]": set(),
        "Even": {"Odd[boot]"},
        "Odd": {"Even", "Odd[boot]"},
        "Main": {"Spliced", "Odd"},
    }
    assert survey.splicing == {"Spliced", "Apart"}
    assert reasons(table, LEAF)["Spliced"] == "Data.Leaf changed"
    patched = reasons(table, "fix.diff")
    assert patched.keys() == {"Helper", "Spliced", "Apart"}
    assert patched["Apart"] == ("TH" if ghc == "8.10.7" else "Helper[TH] changed")
    assert table["chain"].iloc[1] == "Data.Leaf \N{RIGHTWARDS ARROW} Spliced"
    assert tying_imports(survey).iloc[0].tolist() == ["Apart", "Gen", 2, 2]


def test_a_cabal_project_is_built_by_cabal_and_weighted_by_its_history(project, monkeypatch):
    monkeypatch.setenv("CABAL_DIR", str(project.parent / "cabal"))
    (project / "toy.cabal").write_text(CABAL_FILE)
    git = ["git", "-C", project.parent, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    subprocess.run([*git, "init", "-q"], check=True)
    for _ in range(3):
        with (project / "lib/Gen.hs").open("a") as file:
            file.write("\n")
        subprocess.run([*git, "add", project], check=True)
        subprocess.run([*git, "commit", "-qm", "Edit"], check=True)
    table, run = rebuilds(project, kind="export", advice=True, tries=["O0", "omit-pragmas"])
    survey = survey_of(run)
    assert "Spliced" in survey.graph.imports["Main"]  # across two components
    assert table["edit"].unique()[[0, -1]].tolist() == ["lib/Helper.hs", "app/Main.hs"]
    assert reasons(table, "lib/Helper.hs")["Gen"] == "Helper changed"
    assert run.failures.empty
    assert list(run.manifest.benchmarks[-1].variants)[1:] == ["-O0", "-fomit-interface-pragmas"]
    (advice,) = conclude(run).advice
    ratios = advice.ratios(advice.others[0])
    assert list(ratios) == table["edit"].unique().tolist()
    assert min(ratios.values()) <= advice.others[0].comparison.ratio <= max(ratios.values())
    costs = edit_costs(survey, conclude(run).commits).set_index("module")
    assert (costs.index[0], costs["commits"]["Gen"], costs["above"]["Gen"]) == ("Gen", 3, 3)
    above = survey.modules["seconds"][["Gen", "Spliced", "Apart", "Main"]]
    assert costs["bound_s"]["Gen"] == pytest.approx(above.sum())
    assert "at -O1" in conclude(run).answer[-1]


def test_a_build_command_uses_the_users_own_ghc(project, monkeypatch, contents):
    monkeypatch.setenv("PATH", f"{find_ghc('9.12.1').executable.parent}:/usr/bin:/bin")
    before = contents(project)
    build = f"cd '{project}/lib' && ghc -v0 -j2 -outputdir out Gen.hs"
    table, run = rebuilds(project, None, build=build, edits=[project / "lib/Helper.hs"])
    assert reasons(table, "lib/Helper.hs") == {"Helper": "Source file changed"}
    assert "(own " in next(iter(run.manifest.toolchains))
    assert contents(project) == before
    with pytest.raises(InputError, match="compiled nothing with `ghc --make`"):
        rebuilds(project, build="true")


def test_a_build_command_gets_our_cabal_when_the_user_has_none(project, monkeypatch):
    monkeypatch.setenv("CABAL_DIR", str(project.parent / "cabal"))
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    (project / "toy.cabal").write_text(CABAL_FILE)
    table, _ = rebuilds(project, build="cabal build lib:toy -O0", edits=["lib/Helper.hs"])
    assert reasons(table, "lib/Helper.hs")["Helper"] == "Source file changed"

    (project / "toy.cabal").write_text(CABAL_FILE.replace("template-haskell", "no-such-package"))
    with pytest.raises(MeasurementError, match=r"first run: .*/cabal'? update"):
        rebuilds(project, build="cabal build all")


def test_a_module_that_is_rebuilt_anyway_is_not_blamed_on_the_edit(project):
    table, run = rebuilds(project, edits=["lib/Helper.hs"], ghc_options="-fforce-recomp")
    assert table["chain"].tolist() == table["module"].tolist()
    assert "For 8, the reason names no module" in conclude(run).answer[0]


def test_an_edit_never_goes_through_a_link(tmp_path):
    (tmp_path / "A.hs").write_text("module A where\n")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/A.hs").symlink_to(tmp_path / "A.hs")
    (tmp_path / "project/loop").symlink_to(".")
    assert rebuilds(tmp_path / "project")[0]["module"].tolist() == ["A"]
    assert (tmp_path / "A.hs").read_text() == "module A where\n"


def test_a_project_that_does_not_build_gets_ghcs_own_error(project):
    (project / "lib/Helper.hs").write_text("module Helper where\nsize :: Int\nsize = True\n")
    with pytest.raises(MeasurementError, match=r"(?s)lib/Helper.hs:3:8: error.*Couldn't match"):
        rebuilds(project)


def test_a_patch_that_breaks_the_build_fails_alone(project, tmp_path):
    (tmp_path / "bad.diff").write_text(PATCH.replace("+size = 3", "+size = True"))
    table, run = rebuilds(project, edits=[LEAF], patch=tmp_path / "bad.diff", rounds=2)
    assert table["module"].tolist() == ["Data.Leaf"]
    assert len(run.failures) == 2
    with pytest.raises(MeasurementError, match="Couldn't match"):
        run.require_no_failures()


def test_bad_input_says_what_to_do(project, tmp_path):
    (tmp_path / "stale.diff").write_text(PATCH.replace("-size = 1", "-size = 7"))
    for options, cause in (
        ({"edits": ["Absent.hs"]}, "is not a file of"),
        ({"edits": ["more src/Odd.hs-boot"], "kind": "export"}, "Give --patch instead"),
        ({"patch": tmp_path / "stale.diff"}, "does not apply .* .patch failed"),
    ):
        with pytest.raises(InputError, match=cause):
            rebuilds(project, **options)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no Haskell source"):
        rebuilds(tmp_path / "empty")


@pytest.mark.parametrize("ghc", ["8.10.7", "9.12.1"])
def test_a_saved_build_log_gives_the_same_table(project, ghc):
    argv = [find_ghc(ghc).executable, "--make", "-ilib", "lib/Spliced.hs"]
    for size in (1, 3):
        (project / "lib/Helper.hs").write_text(f"module Helper where\nsize :: Int\nsize = {size}\n")
        log = subprocess.run(argv, cwd=project, env=ghc_environment(), capture_output=True).stdout
    (project / "log").write_bytes(b"".join(b"toy  > " + line for line in log.splitlines(True)))
    (found,) = labkit.read(project / "log").to_dict("records")
    old = [("Helper", ""), ("Spliced", "TH")]
    new = [("Helper", "Source file changed"), ("Spliced", "Helper[TH] changed")]
    assert [(m["module"], m["reason"]) for m in found["rebuilt"]] == (old if ghc < "9" else new)
    assert [finding["id"] for finding in found["findings"]] == ["splice-rebuilds"]


def test_a_splice_is_traced_through_another_components_library(sample_project, build_tools):
    table, run = rebuilds(sample_project("two-components"), edits=["src/Base.hs"], kind="export")
    chains = dict(table[["module", "chain"]].to_numpy())
    assert (
        chains["Uses"] == "Base \N{RIGHTWARDS DASHED ARROW} library th2 \N{RIGHTWARDS ARROW} Uses"
    )
    assert "Splices account for 1 of them." in conclude(run).answer[0]


def test_stack_builds_its_packages_with_the_compiler_it_asks_for(
    sample_project, build_tools, contents, monkeypatch
):
    folder = sample_project("stack-packages")
    monkeypatch.setenv("STACK_YAML", str(folder / "stack.yaml"))
    (folder / "stack.yaml").write_text("resolver: ghc-8.8.1\npackages: [a, b]\n")
    with pytest.raises(InputError, match=r"asks for GHC 8\.8\.1.*`stack setup`"):
        rebuilds(folder, None)
    for name, old, new in (
        ("stack.yaml", "8.8.1", "9.12.1"),
        ("b/b.cabal", "build-depends: base", "build-depends: base, a"),
        ("b/src/B.hs", "where\n", "where\nimport A hiding (f)\n"),
    ):
        (folder / name).write_text((folder / name).read_text().replace(old, new))
    before = contents(folder)
    table, run = rebuilds(folder, None, edits=["a/src/A.hs"], kind="export")
    assert table["chain"].tolist() == ["A", "A \N{RIGHTWARDS ARROW} B"]
    assert list(survey_of(run).graph.imports["B"]) == ["A"]
    assert contents(folder) == before


def test_a_compiler_that_stack_never_ran_gets_no_credit(sample_project, build_tools, monkeypatch):
    folder = sample_project("stack-hpack")
    (folder / "stack.yaml").write_text(
        (folder / "stack.yaml").read_text().replace("9.0.2", "9.2.8")
    )
    monkeypatch.setenv("PATH", str(find_ghc("9.2.8").executable.parent), prepend=":")
    build = "stack build --system-ghc --fast"
    table, run = rebuilds(
        folder, None, build=build, edits=["src/A.hs"], kind="export", advice=True, tries=["ghc"]
    )
    assert table["module"].tolist()[:2] == ["A", "B"]
    assert not run.values("remedies", "GHC 9.12.1", "total elapsed")
    assert "could not be measured: GHC 9.12.1 never ran" in conclude(run).details[-1]


def test_a_stack_project_needs_no_stack_or_ghc_of_the_users(
    sample_project, build_tools, monkeypatch
):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    table, _ = rebuilds(sample_project("stack-hpack"), "8.10.7", edits=["src/A.hs"], kind="export")
    assert reasons(table, "src/A.hs")["B"] == "A changed"


def test_a_compiler_that_built_only_a_part_gets_no_credit(project, monkeypatch):
    monkeypatch.setenv("PATH", str(find_ghc("8.10.7").executable.parent), prepend=":")
    build = "ghc lib/Helper.hs && ghc-8.10.7 lib/Data/Leaf.lhs"
    _, run = rebuilds(
        project, None, build=build, edits=["lib/Helper.hs"], advice=True, tries=["ghc"]
    )
    assert f"did not compile 1 module of the project, such as {LEAF}" in conclude(run).details[-1]


def test_an_edit_after_which_nothing_compiles_is_a_failed_trial(project):
    table, run = rebuilds(project, build="ghc lib/Helper.hs", edits=[LEAF])
    assert table.empty
    with pytest.raises(MeasurementError, match=f"compiled nothing after the edit to {LEAF}"):
        run.require_no_failures()


def test_a_failed_build_shows_its_first_line_and_little_else(project):
    build = "echo the cause >&2; yes usage | head -c 3000000 >&2; yes | tr -d '\\n' | head -c 99999"
    with pytest.raises(MeasurementError, match="the cause") as caught:
        rebuilds(project, build=f"{build}; false")
    assert len(str(caught.value)) < 2000


def test_a_patch_in_latin_1_reaches_the_source_as_it_is(project, tmp_path):
    (tmp_path / "fix.diff").write_text(f"{PATCH} -- caf\xe9", "latin-1")
    opened = Project.open(project)
    patch_change(opened, str(tmp_path / "fix.diff")).make(project, 1)
    assert (project / "lib/Helper.hs").read_bytes().endswith(b"size = 3 -- caf\xe9\n")


def test_a_warning_that_speaks_of_errors_does_not_hide_the_error(tmp_path):
    partial = "".join(f"x{n} :: Int\nx{n} = head [{n}]\n" for n in range(8))
    (tmp_path / "A.hs").write_text(f"module A where\n{partial}")
    (tmp_path / "B.hs").write_text("module B where\nimport A\ny :: Bool\ny = x1\n")
    with pytest.raises(MeasurementError, match="Couldn't match"):
        rebuilds(tmp_path)
