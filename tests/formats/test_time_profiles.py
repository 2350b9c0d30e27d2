"""On what GHC 9.2.8 writes, the one pinned compiler with profiling libraries."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit
from labkit.formats.any_format import read_any
from labkit.formats.reading import UnreadableError
from labkit.formats.stack_exports import exports
from labkit.formats.stacks import MOST_DEPTH
from labkit.haskell.build import build_program
from labkit.toolchains.ghc import find_ghc

PROGRAM = """import Debug.Trace
import Prelude hiding ((>))

(>) :: Int -> Int -> Int
low > high = length (show (product [toInteger low .. toInteger high]))

größer :: Int -> Int
größer n = {-# SCC "</script><b>" #-} 1 > n

main :: IO ()
main = do
  traceMarkerIO "=starts <b>"
  print (größer 30000)
  traceEventIO "ends"
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiled")
    (folder / "src").mkdir()
    (folder / "src/Main.hs").write_text(PROGRAM, "utf-8")
    flags = ["-prof", "-fprof-auto", "-eventlog", "-rtsopts"]
    program = build_program(find_ghc("9.2.8"), folder / "src", "Main.hs", flags)
    for name, rts in (("p", ["-p"]), ("P", ["-P", "-l", "-olevents", "-hc"]), ("pj", ["-pj"])):
        subprocess.run(
            [program, "+RTS", *rts, f"-po{name}"], cwd=folder, capture_output=True, check=True
        )
    return folder


@pytest.mark.parametrize("file", ["p.prof", "P.prof", "pj.prof", "events"])
@pytest.mark.slow
def test_each_kind_gives_the_same_costliest_stack(written, file):
    (reading,) = read_any((written / file).read_bytes())
    assert not reading.damage
    first = reading.tables["centres"].iloc[0]
    assert (first["name"], first["source"]) == ("Main.>", "Main.hs:5:1-70")
    assert first["ticks"] > reading.figures["ticks"] / 2  # a busy machine gives GC more of them
    of_the_runtime = reading.tables["centres"].query("name in ['GC', 'SYSTEM']")["ticks"].sum()
    assert first["ticks"] > 0.8 * (reading.figures["ticks"] - of_the_runtime)
    files = exports(reading)
    stacks = dict(line.rsplit(" ", 1) for line in files["folded.txt"].splitlines())
    assert max(stacks, key=lambda key: float(stacks[key])).endswith(
        "größer;Main.</script><b>;Main.>"
    )
    (profile,) = json.loads(files["speedscope.json"])["profiles"]
    assert profile["endValue"] == pytest.approx(reading.figures["ticks"], rel=0.01)


@pytest.mark.parametrize("file", ["p.prof", "P.prof", "pj.prof"])
@pytest.mark.slow
def test_a_profile_that_lost_its_costly_stack_is_incomplete(written, file):
    data = (written / file).read_bytes()
    end = data.index(b'"children"') + 20 if file == "pj.prof" else data.rindex(b"</script>")
    assert read_any(data[:end])[0].damage


@pytest.mark.slow
def test_a_report_has_the_flame_graph_the_marks_and_the_exports(written, tmp_path):
    labkit.read([written / "events"], out=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Time by cost-centre stack" in page
    assert "=starts &lt;b&gt;" in page
    assert "</script><b>" not in page
    assert {path.name for path in tmp_path.glob("exports/*")} == {
        "run-1.folded.txt",
        "run-1.speedscope.json",
    }


TREES = st.recursive(
    st.tuples(st.integers(0, 3), st.integers(0, 50), st.just([])),
    lambda inner: st.tuples(st.integers(0, 3), st.integers(0, 50), st.lists(inner, max_size=3)),
)


def ticks_of(tree):
    return tree[1] + sum(map(ticks_of, tree[2]))


def as_json(tree, *, sort_keys):
    def stack(centre, ticks, children):
        return {
            "id": centre,
            "alloc": 0,
            "ticks": ticks,
            "children": [stack(*each) for each in children],
        }

    centres = [
        {"id": n, "label": f"f{n}", "module": "M", "src_loc": f"a b.hs:{n}"} for n in range(4)
    ]
    totals = {"total_time": 1, "total_ticks": ticks_of(tree), "total_alloc": 0}
    document = totals | {"cost_centres": centres, "profile": stack(*tree)}
    return json.dumps(document, sort_keys=sort_keys).encode()


def as_text(tree):
    def rows(depth, centre, ticks, children):
        yield f"{' ' * depth}f{centre} M a b.hs:{centre} 1 1 0.0 0.0 0.0 0.0 {ticks} 0"
        for child in children:
            yield from rows(depth + 1, *child)

    header = [
        f"total time = 1.00 secs ({ticks_of(tree)} ticks @ 1000 us)",
        "total alloc = 0 bytes",
        "COST CENTRE MODULE SRC no. entries %time %alloc %time %alloc ticks bytes",
    ]
    return "\n".join([*header, *rows(0, *tree), ""]).encode()


@given(TREES.filter(ticks_of), st.booleans())
def test_text_and_json_give_one_flame_graph_whose_frames_nest(tree, sort_keys):
    (one,), (other,) = read_any(as_text(tree)), read_any(as_json(tree, sort_keys=sort_keys))
    frames = one.tables.records("flame", 1000)
    assert frames == other.tables.records("flame", 1000)
    assert (frames[0]["start"], frames[0]["end"]) == (0, 1)
    above = {}
    for frame in frames:
        above[frame["depth"]] = frame
        parent = above.get(frame["depth"] - 1, frames[0])
        assert parent["start"] <= frame["start"] <= frame["end"] <= parent["end"]
    assert one.tables["centres"]["ticks"].sum() == ticks_of(tree)


def test_depth_past_the_limit_is_refused():
    def nested(depth):
        opening = '{"id": 1, "alloc": 0, "ticks": 1, "children": ['
        return f'{{"cost_centres": [], "profile": {opening * depth}{"]}" * depth}}}'.encode()

    assert read_any(nested(MOST_DEPTH))[0].tables.length("stacks") == MOST_DEPTH
    with pytest.raises(UnreadableError, match="cost centres deep, the limit"):
        read_any(nested(MOST_DEPTH + 1))


def test_a_cost_centre_with_no_name_keeps_its_module_and_its_children():
    (reading,) = read_any((Path(__file__).parent / "samples/empty-name.prof").read_bytes())
    first = reading.tables.records("centres", 1)[0]
    assert (first["name"], first["source"]) == ("Wire.(unnamed)", "Wire.hs:17:22-41")
    assert exports(reading)["folded.txt"].splitlines()[-2:] == [
        "MAIN;Main.main;Wire.close;Wire.(unnamed);Wire.drain 400",
        "MAIN;Main.main;Codec.encode 500",
    ]


@given(TREES)
def test_rows_with_no_name_get_their_depth_from_their_costs(tree):
    def size(tree):
        return 1 + sum(map(size, tree[2]))

    def rows(depth, tree):
        name, own, inherited = ("f" * bool(tree[0]), 100 / whole, 100 * size(tree) / whole)
        shares = f"{own:.1f} {own:.1f} {inherited:.1f} {inherited:.1f}"
        yield depth, f"{' ' * depth + name:120}M      a b.hs:1 1 1 {shares}"
        for child in tree[2]:
            yield from rows(depth + 1, child)

    whole = size(tree)
    depths, lines = zip(*rows(0, tree), strict=True)
    header = [
        "total time = 1.00 secs (1000 ticks @ 1000 us)",
        "total alloc = 1,000 bytes",
        f"{'COST CENTRE':120}MODULE SRC no. entries %time %alloc %time %alloc",
    ]
    (reading,) = read_any("\n".join([*header, *lines, ""]).encode())
    assert tuple(reading.tables.numbers("stacks", "depth")) == depths


@pytest.mark.parametrize("ticks", ["NaN", "1e999", "-1"])
def test_what_is_no_count_is_damage_and_is_not_exported(ticks):
    text = (Path(__file__).parent / "samples/json.prof").read_text()
    (reading,) = read_any(text.replace('"ticks": 20', f'"ticks": {ticks}').encode())
    assert reading.damage.startswith("is cut or damaged at line")
    assert json.loads(exports(reading)["speedscope.json"])["profiles"][0]["weights"] == [10]
