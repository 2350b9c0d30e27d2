"""What each strategy rebuilds, and the changes that the published rule misses."""

import pytest

from labkit.studies.recompilation.engine.strategies import STRATEGIES

PUBLISHED_RULE = {"avoid-recompile", "serialize-core", "on-demand-bytecode"}
TH = "{-# LANGUAGE TemplateHaskell #-}\n"
LIBRARY = (
    "module Lib where\nused, spare :: Int\nused = hidden\nspare = 1\nhidden :: Int\nhidden = 10\n"
)
PROJECT = {
    "Lib": LIBRARY,
    "Idle": "module Idle where\nidle :: Int\nidle = 1\n",
    "Gen": TH + "module Gen where\nimport Lib\nimport Language.Haskell.TH.Syntax\n"
    "gen :: Q Exp\ngen = lift used\n",
    "Use": TH + "module Use where\nimport Gen\nimport Idle\nx :: Int\nx = $gen + idle\n",
}


def rebuilt_after(editor, module, text):
    editor.wait_until_idle()
    before = len(editor.rebuilds)
    editor.edit(module, text.encode())
    editor.wait_until_idle()
    return {rebuild.module for rebuild in editor.rebuilds[before:]} - {module}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_rebuilds_by_its_own_rule(strategy, start, write_project):
    def use_if(*strategies):
        return {"Use"} if strategy in strategies else set()

    with start(write_project(**PROJECT), strategy) as editor:
        assert rebuilt_after(editor, "Lib", LIBRARY + " ") == use_if("baseline")
        assert rebuilt_after(editor, "Idle", PROJECT["Idle"].replace("1", "2")) == use_if(
            "baseline"
        )
        unreached = LIBRARY.replace("spare = 1", "spare = 2")
        assert rebuilt_after(editor, "Lib", unreached) == use_if("baseline", *PUBLISHED_RULE)
        assert rebuilt_after(editor, "Lib", unreached.replace("10", "20")) == {"Use"}
        assert editor.splice_results()["Use"][0].endswith("======> 20")
        # Gen imports Lib by name, so only a strategy without previous values compiles it for this.
        retyped = unreached.replace("10", "20").replace("hidden :: Int", "hidden :: Num a => a")
        assert ("Gen" in rebuilt_after(editor, "Lib", retyped)) == (strategy == "baseline")


@pytest.mark.parametrize(
    ("strategy", "rebuilt_at_start", "from_core_at_start", "from_core_after_splice"),
    [
        ("baseline", 3, 0, 0),
        ("avoid-recompile", 3, 0, 0),
        ("serialize-core", 0, 3, 3),
        ("on-demand-bytecode", 0, 0, 2),
        ("per-definition", 0, 0, 2),
    ],
)
def test_warm_start(
    strategy,
    rebuilt_at_start,
    from_core_at_start,
    from_core_after_splice,
    start,
    write_project,
    tmp_path,
):
    workspace = write_project(**PROJECT)
    with start(workspace, strategy) as editor:
        cold = editor.splice_results()
    assert bool(list((tmp_path / strategy).glob("*.core"))) == STRATEGIES[strategy].serializes_core
    with start(workspace, strategy) as editor:
        editor.wait_until_idle()
        assert (len(editor.rebuilds), editor.bytecode_from_core) == (
            rebuilt_at_start,
            from_core_at_start,
        )
        editor.edit("Use", PROJECT["Use"].encode() + b" ")
        assert editor.splice_results() == cold
        assert editor.bytecode_from_core == from_core_after_splice


def test_the_baseline_computes_no_fingerprint_of_code(start, write_project, tmp_path):
    with start(write_project(**PROJECT), "baseline") as editor:
        editor.wait_until_idle()
    record = (tmp_path / "baseline/Lib.record").read_text()
    assert '"core_hash":""' in record
    assert '"definitions":""' in record


TYPES = "module Types where\ndata T = T {field :: Int}\nclass C a\ninstance C Int\n"
RETYPED = TYPES.replace("field :: Int", "field :: Bool")
SHOW = "stringE . pprint =<< "
# The body of a helper, the edit to Types, and the strategies that miss it.
INSPECTIONS = {
    "reify of mkName": (SHOW + 'reify (mkName "T")', RETYPED, PUBLISHED_RULE),
    "lookupTypeName": (
        SHOW + 'maybe undefined reify =<< lookupTypeName "T"',
        RETYPED,
        PUBLISHED_RULE,
    ),
    "a name that comes into scope": (
        'stringE . show =<< lookupValueName "new"',
        TYPES + "new :: Int\nnew = 1\n",
        set(),  # GHC's check sees the new export
    ),
    "a type quoted in the helper": (SHOW + "reify ''T", RETYPED, PUBLISHED_RULE),
    "instances of a class quoted in the helper": (
        SHOW + "reifyInstances ''C [ConT ''Bool]",
        TYPES + "instance C Bool\n",
        PUBLISHED_RULE,
    ),
}


@pytest.mark.parametrize("case", INSPECTIONS)
def test_only_the_published_rule_misses_what_a_splice_inspects(case, start, write_project):
    body, edited, expected_misses = INSPECTIONS[case]
    workspace = write_project(
        Types=TYPES,
        Gen=TH + "module Gen where\nimport Types\nimport Language.Haskell.TH\n"
        f"gen :: Q Exp\ngen = {body}\n",
        Use=TH + "module Use where\nimport Gen\nimport Types\nx :: String\nx = $gen\n",
    )
    after = {}
    for strategy in STRATEGIES:
        with start(workspace, strategy) as editor:
            before = editor.splice_results()
            editor.edit("Types", edited.encode())
            after[strategy] = editor.splice_results()
    with start(workspace, "baseline", cold=True) as oracle:
        oracle.edit("Types", edited.encode())
        right = oracle.splice_results()
    assert right != before
    assert {strategy for strategy in STRATEGIES if after[strategy] != right} == expected_misses


@pytest.mark.parametrize("strategy", ["baseline", "per-definition"])
def test_a_name_that_only_spliced_code_uses_is_tracked(strategy, start, write_project):
    gen = (
        TH
        + "module Gen where\nimport Lib\nimport Language.Haskell.TH\ngen :: Q Exp\ngen = [|used|]\n"
    )
    use = TH + "module Use where\nimport Gen\nx :: Int\nx = $gen\n"
    with start(write_project(Lib=LIBRARY, Gen=gen, Use=use), strategy) as editor:
        assert editor.diagnostics() == []
        editor.edit("Lib", b"module Lib where\nused :: Bool\nused = True\n")
        assert [(each.module, each.severity) for each in editor.diagnostics()] == [("Use", "error")]
