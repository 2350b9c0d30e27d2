import subprocess

import pytest

from labkit.errors import InputError
from labkit.haskell.edits import Edit
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.toolchains.ghc import find_ghc, ghc_environment


def texts(shape):
    project = GeneratedProject(shape)
    return [project.source(module) for module in project.plans]


def test_the_seed_decides_the_project():
    assert texts(ProjectShape(seed=1)) == texts(ProjectShape(seed=1)) != texts(ProjectShape(seed=2))


def test_the_paper_size_project_has_the_shape_asked_for():
    project = GeneratedProject(ProjectShape(modules=2000))
    plans = project.plans.values()
    helpers = [plan.name for plan in plans if plan.is_helper]
    users = [sum(plan.helper == helper for plan in plans) for helper in helpers]
    assert sum(project.source(name).count(b"\n") for name in project.plans) == pytest.approx(
        200_000, rel=0.03
    )
    assert (len(helpers), sum(users), len(project.graph.below(helpers))) == (20, 600, 200)
    assert users[0] > 5 * users[-1]
    assert max(project.graph.levels.values()) == pytest.approx(20, abs=1)
    assert sum(len(plan.imports) for plan in plans) / 2000 == pytest.approx(4, abs=0.3)
    assert not project.graph.cycles


@pytest.mark.slow
def test_a_project_is_clean_under_wall_after_every_edit_but_an_error(tmp_path):
    project = GeneratedProject(ProjectShape(modules=8, lines=75, depth=4))
    for module in project.plans:
        for edit in set(project.possible_edits(module)) - {Edit.ERROR}:
            project.edit(module, edit)
    project.write(tmp_path)
    command = [find_ghc("8.10.7").executable, "-v0", "-dynamic", "-Wall", *project.paths.values()]
    built = subprocess.run(
        command, cwd=tmp_path, env=ghc_environment(), capture_output=True, text=True
    )
    assert (built.returncode, built.stderr) == (0, "")


def test_every_edit_changes_the_text_each_time():
    project = GeneratedProject(ProjectShape())
    for edit in Edit:
        module = next(name for name in project.plans if edit in project.possible_edits(name))
        versions = [project.edit(module, edit) for _ in range(6)]
        assert all(versions[index] != versions[index + 1] for index in range(5)), edit


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"modules": 10**6}, "modules must be a whole number from 8 to 5000"),
        ({"fan_in": 1.5}, "fan_in must be a whole number"),
        ({"modules": 10}, "depth 20"),
        ({"splice_share": 0.6, "reach": 0.6}, "Lower splice_share or reach"),
    ],
)
def test_an_impossible_shape_is_refused(shape, message):
    with pytest.raises(InputError, match=message):
        ProjectShape(**shape)
