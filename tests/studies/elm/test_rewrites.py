import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labkit import InputError
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher, TrialError
from labkit.studies import elm
from labkit.studies.elm import bundles
from labkit.studies.elm.elm_modules import elm_module
from labkit.studies.elm.engines import ENGINES, SCRIPTS, Job, run_job
from labkit.studies.elm.rewrites import (
    MADE_DIRECT,
    MADE_LOOPS,
    OTHER_ARITY,
    PADDED,
    THROUGH_F,
    UNKNOWN,
    VARIANTS,
    rewrite_source,
)
from labkit.toolchains.install import install

ADD = "var add = F2(function (a, b) { return a + b; });"


@pytest.fixture(scope="module")
def real():
    return bundles.real_program()


@pytest.fixture(scope="module")
def wrap(real):
    """A small program, with the compiler's own helpers in front."""
    helpers = real[: real.index(b"\n}", real.index(b"function A9")) + 2]
    return lambda body: helpers + f"\n{body}\nscope.Elm = result;}}(this));".encode()


@pytest.fixture(scope="module")
def answer_of(tmp_path_factory):
    engine = ENGINES["node-24"]
    install(engine.pin)
    with Launcher() as launcher:
        harness = Harness(launcher, tmp_path_factory.mktemp("raw"), 1, 60)
        job = Job(b"", b"function run(Elm) { return Elm; }")
        yield (
            lambda program, **more: (
                run_job(engine, replace(job, program=program, **more), harness).answer
            )
        )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (ADD + "var result = A2(add, 1, A2(add, 2, 3));", {MADE_DIRECT: 2}),
        (ADD + "var plus = add; var result = A2(plus, /* one */ 1, (2));", {MADE_DIRECT: 1}),
        (
            "function sub(a, b) { return a - b; } var op = F2(sub), result = A2(op, 1, 2);",
            {MADE_DIRECT: 1},
        ),
        # Arity.
        (
            "var op = F3(function (a, b, c) { return a + b + c; }), result = A2(op, 1, 2)(3);",
            {OTHER_ARITY: 1},
        ),
        (
            "var op = F2(function (a, b) { return c => a + b + c; }), result = A3(op, 1, 2, 3);",
            {OTHER_ARITY: 1},
        ),
        (ADD + "var result = A2(add, ...[1, 2]);", {}),
        # Scope.
        (ADD + "var result = (add => A2(add, 1, 2))(a => b => a - b);", {UNKNOWN: 1}),
        (
            ADD + "function f({add}) { return A2(add, 1, 2); } var result = f({add: a => b => 7});",
            {UNKNOWN: 1},
        ),
        (
            ADD + "var result = (() => { { var add = a => b => 7; } return A2(add, 1, 2); })();",
            {UNKNOWN: 1},
        ),
        (
            ADD + "var result; try { throw a => b => 7; } catch (add) { result = A2(add, 1, 2); }",
            {UNKNOWN: 1},
        ),
        (ADD + "var result = (A2 => A2(add, 1, 2))(() => 7);", {UNKNOWN: 1}),
        ("function f(g) { return A2(g, 1, 2); } var result = f(a => b => a + b);", {UNKNOWN: 1}),
        # Change.
        (ADD + "add = a => b => 7; var result = A2(add, 1, 2);", {UNKNOWN: 1}),
        (ADD + "add.f = () => 7; var result = A2(add, 1, 2);", {UNKNOWN: 1}),
        (ADD + "eval('add = a => b => 7'); var result = A2(add, 1, 2);", {UNKNOWN: 1}),
        ("var op = F2(function (a, b) { return this.a; }), result = A2(op, 1, 2);", {THROUGH_F: 1}),
        ("var max = F2(Math.max), result = A2(max, 1, 2);", {THROUGH_F: 1}),
        # A name that is taken.
        (ADD + "var result = (add$fn => A2(add, add$fn, 2))(5);", {MADE_DIRECT: 1}),
        # The end of a list, with --optimize and without.
        ("var _List_Nil = { $: 0 }, result = [!_List_Nil.b, _List_Nil.$];", {PADDED: 1}),
        ("var _List_Nil = { $: '[]' }, result = Object.keys(_List_Nil);", {}),
        ("var $a$b$Main$Leaf = {$: 0}, result = Object.keys($a$b$Main$Leaf);", {}),
    ],
)
def test_what_is_safe_is_rewritten_and_the_rest_left(wrap, answer_of, body, expected):
    program = wrap(body)
    rewritten = [rewrite_source(program, variant) for variant in VARIANTS]
    assert {what: count for what, count in rewritten[-1].counts.items() if count} == expected
    assert rewritten[0].source == program
    assert len({answer_of(source) for source in {each.source for each in rewritten}}) == 1


CALLS = st.recursive(
    st.integers(0, 9).map(str),
    lambda inner: st.one_of(
        st.tuples(st.sampled_from(["two", "alias", "curried"]), inner, inner).map(
            lambda parts: "A2({}, {}, {})".format(*parts)
        ),
        st.tuples(inner, inner, inner).map(lambda parts: "A3(three, {}, {}, {})".format(*parts)),
        st.tuples(inner, inner, inner).map(lambda parts: "A2(three, {}, {})({})".format(*parts)),
    ),
    max_leaves=8,
)


@given(st.lists(CALLS, min_size=5, max_size=10))
def test_nested_calls_keep_their_values_and_order(wrap, answer_of, calls):
    program = wrap(
        """var seen = [];
        var two = F2(function (a, b) { seen.push(a); return 3 * a - b; }), alias = two;
        var three = F3(function (a, b, c) { return A2(two, a, b) - 2 * c; });
        var curried = a => b => a - 5 * b;"""
        f"var result = [{', '.join(calls)}, seen];"
    )
    assert answer_of(rewrite_source(program, "direct").source) == answer_of(program)


def test_the_real_program_gives_the_same_output_on_many_inputs(real, answer_of):
    modules = [elm_module(seed, declarations=1 + seed % 8) for seed in range(40)]
    job = {"driver": (SCRIPTS / "program_driver.js").read_bytes(), "input": modules}
    rewritten = [rewrite_source(real, variant) for variant in VARIANTS]
    assert len({each.source for each in rewritten}) == 5
    assert rewritten[-1].counts[MADE_DIRECT] > 2500
    (answer,) = {answer_of(each.source, **job) for each in rewritten}
    assert int(answer.split()[0]) > 100_000
    assert answer_of(real, **job | {"input": modules[1:]}) != answer


LISTS = st.lists(st.lists(st.integers(0, 9), max_size=4), max_size=5)
LIST_PROBE = b"""
_Platform_export({Probe: {run: function (arrays) {
    var lists = arrays.map(_List_fromArray), whole = _List_fromArray(lists);
    var results = [$elm$core$List$concat(whole)];
    for (var list of lists) results.push(
        A2($elm$core$List$map, x => 2 * x, list),
        A2($elm$core$List$indexedMap, at => x => 10 * at + x, list),
        A2($elm$core$List$filter, x => x > 4, list),
        A2($elm$core$List$append, list, lists[0]));
    return [...results, ...lists].map(_List_toArray);
}}});
"""


@pytest.fixture(scope="module")
def probes(real):
    before, export, after = real.rpartition(b"_Platform_export(")
    program = before + LIST_PROBE + export + after
    return program, rewrite_source(program, "list-loops").source


@settings(max_examples=5)
@given(st.lists(LISTS, min_size=10, max_size=20))
def test_loops_give_elm_cores_lists_and_leave_their_arguments(probes, answer_of, cases):
    job = {"driver": b"function run(Elm) { return input.map(Elm.Probe.run); }", "input": cases}
    assert answer_of(probes[1], **job) == answer_of(probes[0], **job)


@pytest.mark.parametrize(
    ("old", "new", "loops"),
    [
        (b"", b"", 5),
        (b"return isGood(x) ? A2(", b"return !isGood(x) ? A2(", 4),
        (b"var _List_Nil = { $: 0 };", b"var _List_Nil = { $: '[]' };", 0),
    ],
)
def test_only_elm_cores_own_optimised_functions_become_loops(real, old, new, loops):
    assert rewrite_source(real.replace(old, new), "list-loops").counts[MADE_LOOPS] == loops


def test_truthy_padding_would_be_caught(real, answer_of):
    job = {"driver": (SCRIPTS / "program_driver.js").read_bytes(), "input": [elm_module(1, 3)]}
    wrong = rewrite_source(real, "uniform-shapes").source.replace(
        b"a: null, b: null", b"a: 1, b: 1"
    )
    with pytest.raises(TrialError):
        answer_of(wrong, **job)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: "// café\nwindow.before = 1;\n".encode() + text + b"\nwindow.after = 2;",
        lambda text: b"(function () {" + text + b"})();",
    ],
)
def test_a_file_as_users_save_it_gets_the_same_rewrites(wrap, saved):
    program = wrap(ADD + "var _List_Nil = { $: 0 }, result = A2(add, 'é', 2);")
    expected = rewrite_source(program, "direct")
    assert rewrite_source(saved(program), "direct").source == saved(expected.source)


def test_deep_nesting_is_no_trouble(wrap):
    program = wrap(ADD + "var result = " + "A2(add, 1, " * 5000 + "0" + ")" * 5000 + ";")
    assert rewrite_source(program, "direct").counts[MADE_DIRECT] == 5000


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _: b"console.log('hello');", "is not compiled Elm"),
        (lambda _: b"", "is not compiled Elm"),
        (lambda _: json.dumps({"type": "application"}).encode(), "is not compiled Elm"),
        (
            lambda _: b"!function(){function t(n,r,e){return 2===n.a?n.f(r,e):n(r)(e)}}()",
            "minified",
        ),
        (
            lambda text: text.replace(b"fun.a === 2 ? fun.f(a, b)", b"fun.a2 ? fun.a2(a, b)"),
            "optimised",
        ),
        (lambda text: b"<!DOCTYPE HTML><script>" + text, "is a web page"),
        (lambda text: text[:-20], "cut short"),
        (lambda text: text.decode().encode("utf-16"), "UTF-8"),
    ],
)
def test_other_input_is_refused_with_the_cause(wrap, tmp_path, change, cause):
    (tmp_path / "app.js").write_bytes(change(wrap(ADD)))
    with pytest.raises(InputError, match=cause):
        elm.rewrite(tmp_path / "app.js", tmp_path / "out.js")
    assert not (tmp_path / "out.js").exists()


def test_one_call_rewrites_a_file_and_never_overwrites_one(wrap, tmp_path):
    app = tmp_path / "app.js"
    app.write_bytes(original := wrap(ADD + "var result = A2(add, 1, 2);"))
    counts = elm.rewrite(app, tmp_path / "out.js", "dot-f").set_index("what")["count"]
    assert counts[THROUGH_F] == 1
    assert b"result = add.f(1, 2);" in (tmp_path / "out.js").read_bytes()
    with pytest.raises(InputError, match="already there"):
        elm.rewrite(app, app)
    assert app.read_bytes() == original
