"""Which flags are worth a run, for figures that the test chooses."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from labkit.commands.tune.facts import Program
from labkit.commands.tune.guesses import Position, stages
from labkit.haskell.rts_flags import size_bytes, size_text

MIB = 2**20


def position(capabilities=1, minor=0.3, major=0.3, built_in="", **fields):
    statistics = {"total elapsed": 1, "peak RSS": 100 * MIB, "capabilities": capabilities}
    for name, share in (("minor", minor), ("major", major)):
        statistics |= {f"{name} GC elapsed": share, f"{name} collections": 10}
    program = Program("9.6.7", "rts_thr", built_in.split(), [])
    now = Position(program, "wall", 8, capabilities, (), statistics, 40 * MIB, 2**33)
    return replace(now, **fields)


def guessed(now):
    changes = (change for stage in stages(now).values() for change in stage(now).changes)
    return {" ".join(now.after(change)) for change in changes} - {" ".join(now.flags)}


def test_a_program_that_hardly_collects_is_tried_only_with_cores_and_cache():
    assert guessed(position(minor=0.001, major=0)) == {"-N8", "-N8 -qg", "-A1m", "-A2m"}


def test_idle_gc_is_tried_only_where_the_server_collects_while_idle():
    assert {"-I0", "-I2"} <= guessed(position(is_server=True, lull_s=0.4))
    assert "-I0" in guessed(position(is_server=True, lull_s=0.1, built_in="-I0.05"))
    assert not {"-I0", "-I2"} & guessed(position(is_server=True, lull_s=0.1))
    assert not {"-I0", "-I2"} & guessed(position(is_server=True, lull_s=9, built_in="-I0"))


def test_every_kind_of_flag_is_reached_where_it_can_matter():
    flags = " ".join(guessed(position(capabilities=4)) | guessed(position(room_bytes=-1)))
    for flag in (
        "-N8",
        "-qg",
        "-qn2",
        "-qb0",
        "-A16m",
        "-n1m",
        "-O128m",
        "-F4",
        "-H256m",
        "-xn",
        "-c",
    ):
        assert flag in flags.split()


def test_capabilities_stay_within_the_quota():
    names = guessed(position(capabilities=64, cores=4))
    assert {flag for name in names for flag in name.split() if "-N" in flag} == {
        "-N1",
        "-N2",
        "-N4",
    }


def test_a_flag_that_is_built_in_or_could_do_nothing_is_left_out():
    now = position(capabilities=4, built_in="-N4 -qg -A32m")
    assert now.after(("-qg",)) == now.after(("-qb",)) == now.after(("-n4m",)) == ()
    assert now.after(("-qg0",)) == ("-qg0",)
    assert replace(now, flags=("-qg0", "-qb")).after(("-N1",)) == ("-N1",)


def test_no_guess_plans_for_more_memory_than_there_is_room_for():
    assert not {"-A16m", "-A64m", "-O512m", "-H256m"} & guessed(position(room_bytes=8 * MIB))


@given(st.integers(1024, 2**40))
def test_a_size_is_rounded_up_to_a_power_of_two(count):
    assert count <= size_bytes(size_text(count)) < 2 * count
