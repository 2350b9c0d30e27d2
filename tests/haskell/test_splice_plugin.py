from collections import Counter

import pytest
from splice_edits.builds import Project
from splice_edits.cases import CASES
from splice_edits.generated import GENERATED
from splice_edits.walks import check_every_edit, random_edits, walk

from labkit.haskell.splice_plugin.library import plugin_flags
from labkit.toolchains.ghc import find_ghc


@pytest.fixture(scope="module")
def ghc():
    return find_ghc("9.12.1")


@pytest.fixture
def project(ghc, tmp_path):
    return Project(ghc, tmp_path / "project")


# benchmarks/splice_soundness.py runs every case. The last three leave the real HLS 1.8 stale.
@pytest.mark.parametrize(
    "name",
    [
        "value",
        "optimised-code",
        "reify-by-spelling",
        "lookup-name",
        "reify-instances",
    ],
)
def test_every_edit_gives_what_a_clean_build_does(ghc, project, name):
    assert check_every_edit(project, plugin_flags(ghc), CASES[name])["edits checked"] >= 3


@pytest.mark.parametrize(
    "name",
    [
        "typed/quoted/value",
        "typed/quoted/constructor-order",
        "nested/spelled/constraint",
        "typed/unexported/fields",
    ],
)
def test_what_a_splice_only_names_is_tracked_too(ghc, project, name):
    counts = check_every_edit(project, plugin_flags(ghc), GENERATED[name])
    assert counts["edits checked"] >= 3
    assert not counts["edits after which stock GHC is as stale"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("foreign-import", "Low.wave calls foreign code"),
        ("hs-boot", "against an hs-boot file"),
        ("local-state", "which can do IO"),
        ("second-file", "a splice calls runIO"),
        ("other-library", "the package time was built without the plugin"),
    ],
)
def test_what_cannot_be_known_keeps_ghcs_rule_and_says_why(ghc, project, name, reason):
    check_every_edit(project, plugin_flags(ghc), CASES[name])
    assert "User keeps GHC's own rule: " in project.notes
    assert reason in project.notes


def test_helpers_in_another_package_are_tracked(ghc, project):
    counts = check_every_edit(project, plugin_flags(ghc), CASES["derived"], is_split=True)
    assert counts["of those, with the splice spared"] >= 1


@pytest.mark.parametrize(
    ("version", "name"),
    [("9.6.7", "typed/quoted/synonym"), ("9.8.4", "classes"), ("9.10.2", "reify-class")],
)
def test_random_edits_give_what_a_clean_build_does(tmp_path, version, name):
    ghc, case, counts = find_ghc(version), (CASES | GENERATED)[name], Counter()
    project = Project(ghc, tmp_path / "project")
    walk(project, plugin_flags(ghc), case, random_edits(case, seed=version, edits=3), counts)
    assert counts["edits checked"] == 3
