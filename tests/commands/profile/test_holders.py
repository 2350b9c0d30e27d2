import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit
from labkit.commands.profile.memory.census import census_progress
from labkit.commands.profile.memory.facts import memory_of
from labkit.commands.profile.memory.growth import grown_until
from labkit.commands.profile.result import conclude

LEAKS = Path(__file__).with_name("leaks") / "Main.hs"
LINES = LEAKS.read_text().splitlines()
MIB = 2**20


def profiled(mode, ghc="9.12.1"):
    table = labkit.profile(LEAKS, arguments=[mode], only="heap", ghc=ghc, report=False)
    run = labkit.Run(table.attrs["folder"])
    return memory_of(run), " ".join(conclude(run).answer)


def line_at(source):
    return LINES[int(source.split(":")[1].strip("(").split(",")[0]) - 1]


@pytest.mark.parametrize(
    ("mode", "kind", "name", "in_line", "words"),
    [
        ("thunks", "thunks", "balance", "data Account", "the field `balance` of `Account`"),
        ("retained", "thunks", "retained.totals", "let totals", "unevaluated thunks"),
        ("slices", "slices", "subject", "data Mail", "small Text slices"),
        ("pinned", "pinned", "digest", "data Mail", "ShortByteString"),
        ("threads", "threads", "threads", "forkIO", "waiting in `idle`"),
        ("channel", "structure", "channel", "data Feed", "Nothing reads this end"),
        ("top-level", "top-level", "floated", "iterate", "floated out of `floated`"),
    ],
)
def test_each_kind_of_leak_has_its_holder_first(mode, kind, name, in_line, words):
    profile, answer = profiled(mode)
    first = profile.holders[0]
    assert (first.kind, first.name, first.verdict) == (kind, name, "leak")
    assert in_line in line_at(first.source)
    assert answer.startswith("The program leaks.")
    assert words in answer
    assert profile.peak_bytes / 2 < first.bytes <= profile.peak_bytes


@pytest.mark.parametrize("ghc", ["9.2.8", "9.6.7", "9.10.2"])
def test_the_field_is_named_on_other_compilers(tmp_path, ghc):
    (tmp_path / "Main.hs").write_text("\n".join(line for line in LINES if "OPAQUE" not in line))
    options = {"arguments": ["thunks"], "only": "heap", "ghc": ghc, "report": False}
    first = labkit.profile(tmp_path / "Main.hs", **options).attrs["holders"].iloc[0]
    assert (first["name"], first["kind"], first["verdict"]) == ("balance", "thunks", "leak")


def test_a_stack_grows_but_is_not_called_a_leak():
    profile, answer = profiled("stack")
    assert (profile.holders[0].kind, profile.holders[0].name) == ("stack", "descend")
    assert answer.startswith("The stack grows.")


def test_data_that_is_loaded_and_then_used_is_in_use():
    profile, answer = profiled("loaded")
    assert answer.startswith("No leak was seen")
    assert not any(each.growing for each in profile.holders)
    assert profile.peak_bytes > 10 * MIB


def test_the_thunks_of_a_merge_sort_are_not_blamed_for_its_input():
    profile, answer = profiled("sorted")
    first = profile.holders[0]
    assert (first.kind, first.name) == ("structure", "sorted.entry")
    assert "of `Entry`" in first.what
    assert "The program leaks" not in answer


def test_a_librarys_chains_are_not_counted_among_the_thunks_that_the_user_made():
    first = profiled("behind")[0].holders[0]
    assert re.match(r"kept alive by \d{2,3} unevaluated thunks, made in `behind`", first.what)


def test_calls_that_wait_on_the_stack_lead_to_the_field_that_they_share():
    profile, answer = profiled("checked")
    assert ("structure", "answers") in [(each.kind, each.name) for each in profile.holders[:2]]
    assert "The program leaks" not in answer


def test_equal_small_values_are_counted_by_type():
    (ints,) = (each for each in profiled("equal")[0].sharing if each.name == "Int")
    assert ints.bytes == 16 * ints.closures > MIB
    assert ints.saved_bytes == pytest.approx(16 * (ints.closures - 1000), abs=16 * 50)


@pytest.mark.parametrize(
    ("mode", "words"), [("foreign", "is foreign memory"), ("released", "of RSS with only")]
)
def test_memory_beyond_the_live_heap_is_explained(mode, words):
    profile, _ = profiled(mode)
    assert any(words in each.text for each in profile.findings)


@pytest.mark.parametrize("before_s", [0, 0.04, 0.2, 5])
def test_the_time_before_a_program_starts_does_not_hide_its_growth(before_s):
    times_s = [0, *(before_s + 0.01 * step for step in range(1, 19))]
    profile = "".join(f"BEGIN_SAMPLE {each:.6f}\n" for each in times_s).encode()
    progress = census_progress(profile, 17)
    assert progress == pytest.approx(np.arange(1, 18) / 18)
    assert grown_until(np.arange(1, 18) * MIB, progress) is not None


@given(st.integers(12, 60), st.integers(2, 8))
def test_only_a_floor_that_keeps_rising_is_growth(moments, tooth):
    def evenly(sizes):
        return grown_until(sizes, np.linspace(0, 1, len(sizes) + 1)[1:]) is not None

    rising, places = np.arange(1, moments + 1) * MIB, np.arange(3 * moments)
    assert evenly(rising)
    assert evenly(np.append(rising, np.zeros(moments)))
    assert evenly(np.append(np.zeros(moments), rising))
    assert not evenly(rising // 100)
    assert not evenly(np.minimum(rising, rising[moments // 6]) * 10)
    assert not evenly(places % tooth * 50 * MIB + places)
    assert grown_until(rising, np.linspace(0, 0.1, moments)) is None
    uneven = 1.4 ** np.arange(moments) / 1.4 ** (moments - 1)
    assert grown_until(100 * MIB * uneven, uneven) == pytest.approx(1)
