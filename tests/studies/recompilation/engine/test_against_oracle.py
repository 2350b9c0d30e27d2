"""Whatever a strategy reuses, the results are those of a build from nothing."""

import random
import re
import subprocess
from contextlib import ExitStack

import pytest

from labkit.haskell.edits import Edit
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.lsp.protocol import Workspace
from labkit.studies.recompilation.engine.editor import SESSION_FLAGS
from labkit.studies.recompilation.engine.strategies import STRATEGIES
from labkit.studies.recompilation.engine.worker_build import worker_ghc
from labkit.toolchains.ghc import ghc_environment


def small_project(seed):
    return GeneratedProject(
        ProjectShape(modules=8, lines=50, depth=4, fan_in=2, reach=0.3, seed=seed)
    )


def results(editor):
    return editor.diagnostics(), editor.splice_results()


def random_edits(project, chance):
    """Every kind once, shuffled, with a mend two edits after the error and a second import edit."""
    kinds = [*Edit, Edit.IMPORT]
    chance.shuffle(kinds)
    plans = project.plans.values()
    reached = project.graph.below(plan.name for plan in plans if plan.is_helper)
    reified = {plan.calls[0] for plan in plans if plan.helper}
    # Elsewhere, these edits would change no splice and so test little.
    telling = {Edit.BODY: reached, Edit.REIFIED_TYPE: reified}
    chosen = {}
    for kind in Edit:
        candidates = telling.get(kind) or [
            m for m in project.plans if kind in project.possible_edits(m)
        ]
        chosen[kind] = chance.choice(sorted(candidates))
    edits = [(chosen[kind], kind) for kind in kinds]
    edits.insert(kinds.index(Edit.ERROR) + 3, (chosen[Edit.ERROR], Edit.ERROR))
    helper = chosen[Edit.HELPER]
    edits.insert(chance.randrange(len(edits)), (helper, Edit.UNREACHED_BODY))
    return edits


@pytest.mark.parametrize("seed", [1, 2])
def test_random_edits_and_restarts_match_a_build_from_nothing(seed, start, tmp_path):
    chance = random.Random(seed)
    project = small_project(seed)
    saved = Workspace(tmp_path / "saved", project.paths)
    truth = Workspace(tmp_path / "truth", project.paths)
    project.write(saved.folder)
    seen = set()
    with ExitStack() as stack:
        editors = {name: stack.enter_context(start(saved, name)) for name in STRATEGIES}
        for editor in editors.values():
            editor.wait_until_idle()
        for module, kind in random_edits(project, chance):
            path, text = project.edit(module, kind)
            if chance.random() < 0.25:
                project.write(saved.folder)
                stack.close()
                editors = {name: stack.enter_context(start(saved, name)) for name in STRATEGIES}
            elif kind is Edit.DEPENDENT_FILE:
                (saved.folder / path).write_bytes(text)
                for editor in editors.values():
                    editor.file_changed(path)
            else:
                asked = chance.choice(sorted(project.plans))
                for editor in editors.values():
                    editor.edit(module, text)
                    editor.completions(asked, "")  # brings a part of the project up to date first
            project.write(truth.folder)
            with start(truth, "baseline", cold=True) as oracle:
                expected = results(oracle)
            seen.add(repr(expected))
            for name, editor in editors.items():
                assert results(editor) == expected, f"{name} after {kind} in {module}"
    assert len(seen) >= 4, "the edits must really change the results"


@pytest.mark.parametrize("has_error", [False, True])
def test_the_build_from_nothing_matches_ghc_make(has_error, start, tmp_path):
    project = small_project(3)
    for module, kind in random_edits(project, random.Random(3)):
        project.edit(module, kind)
    if has_error:
        project.edit(project.graph.order[-1], Edit.ERROR)
    workspace = Workspace(tmp_path / "src", project.paths)
    project.write(workspace.folder)
    with (workspace.folder / "M0000.hs").open("a") as file:
        file.write("\nunsigned = 'x'\n")
    with start(workspace, "baseline", cold=True) as oracle:
        diagnostics, splices = results(oracle)

    flags = ["--make", "-v0", "-dynamic", "-fkeep-going", "-fno-diagnostics-show-caret"]
    made = subprocess.run(
        [worker_ghc().executable, *flags, *SESSION_FLAGS, *project.paths.values()],
        cwd=workspace.folder,
        env={**ghc_environment(), "LC_ALL": "C"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    messages = [
        " ".join(part.split()) for part in re.split(r"^(?=M\d+\.hs:)", made.stdout, flags=re.M)
    ]
    expansions = [text for text in messages if ": Splicing " in text]
    assert expansions
    assert sorted(expansions) == sorted(text for texts in splices.values() for text in texts)
    pattern = r"(M\d+)\.hs:(\d+):(\d+): (error|warning): (?:\[\S+\] )?(.*)"
    found = [match for text in messages if (match := re.fullmatch(pattern, text))]
    assert sorted((m[1], m[4], int(m[2]), int(m[3]), m[5]) for m in found) == sorted(diagnostics)
    assert {each.severity for each in diagnostics} == {
        "warning",
        "error" if has_error else "warning",
    }
