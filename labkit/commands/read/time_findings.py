"""Findings about time. None advises a flag that the run has already, or cannot use."""

from __future__ import annotations

import math

from labkit.commands.read import memory_findings, series
from labkit.commands.read.case import TUNE, Case, Finding, Weighed
from labkit.formats.rts_summary import work_balance_pct
from labkit.haskell.rts_flags import size_bytes, size_text
from labkit.lazy import np
from labkit.units import counted, format_bytes, format_seconds

_POOR_BALANCE_PCT, _NOTABLE_GC_SHARE = 50, 0.1
_HIGH_GC_SHARE = 0.3
_HIGH_MINOR_SHARE, _MANY_COLLECTIONS, _SMALL_NURSERY_BYTES = 0.15, 50, 16 * 2**20
_DEFAULT_NURSERY_BYTES = 4 * 2**20
_LONG_PAUSE_S = 0.1
_DEFAULT_IDLE_S, _FEWEST_IDLE, _FEWEST_IDLE_IN_SUMMARY = 0.3, 3, 10
_MANY_SPARKS, _FEW_CONVERTED, _HARDLY_ANY_CONVERTED = 100, 0.1, 0.01

_DROP_G1 = "dropping -G1, under which every collection copies the whole heap"


def _parallel_gc(case: Case) -> Weighed | None:
    figures = case.figures
    # An eventlog always states the balance, unless its runtime is too old to know it.
    is_eventlog = case.reading.format == "eventlog"
    balance = figures.get("work_balance_pct") if is_eventlog else work_balance_pct(figures)
    if balance is None or balance >= _POOR_BALANCE_PCT:
        return None
    shares = {clock: case.share("gc", clock) for clock in ("elapsed", "cpu")}
    costly = {clock: share for clock, share in shares.items() if share >= _NOTABLE_GC_SHARE}
    if not costly and {"gc_elapsed_s", "total_elapsed_s"} <= figures.keys():
        return None
    threads = f" across {figures['capabilities']} capabilities" if "capabilities" in figures else ""
    evidence = f"Work balance is {balance:.1f}%{threads}, where 100% is an even share."
    if not {"work_balance_pct", "work_balance_ratio"} & figures.keys():
        evidence += " The runtime does not report a balance of 0."
    if costly:
        evidence += f" GC took {' and '.join(case.spent('gc', clock) for clock in costly)}."
    advice = "Try +RTS -qg, which turns parallel GC off"
    if figures.get("minor_parallel") != 0 and "-qg1" not in case.flags:
        advice += ", or -qg1, which keeps it for major collections"
    summary = "Parallel GC may not pay: one thread does most of the copying while the others wait."
    finding = Finding("parallel-gc", summary, evidence, f"{advice}. {TUNE}")
    return Weighed(max(costly.values(), default=_NOTABLE_GC_SHARE), finding)


def _productivity(case: Case) -> Weighed | None:
    if not (share := case.share("gc")) >= _HIGH_GC_SHARE:
        return None
    minor, major = case.share("minor"), case.share("major")
    if not minor > major and _idle(case):
        return None  # no size of heap stops idle collections
    evidence = f"GC took {case.spent('gc')}."
    if minor + major > 0 and not case.has_one_generation:
        evidence += f" Minor collections took {minor:.0%} of the run, and major ones {major:.0%}."
    remedies = [_for_fewer_majors(case), "a larger -A for fewer minor collections"]
    if minor > major:
        remedies.reverse()
    if case.has_one_generation:
        advice = f"Try {_DROP_G1}."
    elif memory_findings.is_large(case) and not minor > major:
        advice = "Shrink the live heap first: room for fewer major collections is a multiple of it."
    else:
        advice = f"Try {', then '.join(remedies)}; both cost memory."
    summary = "Productivity is low: much of the run goes to the collector."
    finding = Finding("low-productivity", summary, evidence, f"{advice} {TUNE}")
    # A small nursery is the nearer cause of what the minor collections take.
    return Weighed(share - minor if _nursery(case) else share, finding)


def _for_fewer_majors(case: Case) -> str:
    flags = [f"-F{math.floor(case.number_of('-F', 2)) + 1}"]
    wanted = max(2 * case.figures.get("max_residency_bytes", 0), 2**26)
    is_larger = wanted > (size_bytes(case.value_of("-O") or "") or 0)
    if (
        is_larger
        and not memory_findings.is_large(case)
        and "max_residency_bytes" not in case.miscounts
    ):
        flags.insert(0, f"-O{size_text(wanted)}")
    return f"{' or '.join(flags)} for fewer major collections"


def _busy_cores(case: Case, part: str) -> float | None:
    cpu_s, elapsed_s = (case.figures.get(f"{part}_{clock}_s") for clock in ("cpu", "elapsed"))
    return cpu_s / elapsed_s if cpu_s and elapsed_s else None


def _nursery(case: Case) -> Weighed | None:
    figures, share = case.figures, case.share("minor")
    count = figures.get("minor_collections", 0)
    if not share >= _HIGH_MINOR_SHARE or count < _MANY_COLLECTIONS:
        return None
    between = figures.get("allocated_bytes", math.inf) / figures["collections"]
    # Each capability has a nursery, and one that sits idle fills none.
    capabilities = figures.get("capabilities", 1)
    busy = max(1, min(capabilities, round(_busy_cores(case, "mut") or capabilities)))
    each = between / busy
    size = max(each, case.stated_nursery_bytes or min(between, _DEFAULT_NURSERY_BYTES))
    if not 0 < size < 0.9 * _SMALL_NURSERY_BYTES:
        return None
    sizes = [size_text(0.9 * factor * size) for factor in (4, 16)]
    where = f" on each of {busy} capabilities" if busy > 1 else ""
    finding = Finding(
        "small-nursery",
        "The nursery may be too small: data is copied before it has had time to die.",
        f"{counted(int(count), 'minor collection')}, one for every {format_bytes(each)} "
        f"allocated{where}, took {case.spent('minor')}.",
        f"Try +RTS -A{sizes[0]} and -A{sizes[1]}. The size is per capability, and one far beyond "
        f"the processor's cache can be slower. {TUNE}",
    )
    return Weighed(share, finding)


def _pauses(case: Case) -> Weighed | None:
    if (longest := case.figures.get("max_pause_s", 0)) < _LONG_PAUSE_S:
        return None
    evidence = f"The longest pause was {format_seconds(longest)}."
    if {"collections", "syncs"} & case.reading.tables.keys():
        pauses = series.pauses_s(case.reading)
        long = int((pauses >= _LONG_PAUSE_S).sum())
        evidence += f" {long:,} of {len(pauses):,} took {format_seconds(_LONG_PAUSE_S)} or more."
    finding = Finding(
        "long-pauses",
        "Some pauses are long. That matters to a server or an editor, and not to a batch job.",
        evidence,
        f"{_for_shorter_pauses(case, longest)} "
        "`labkit tune --goal pause -- COMMAND` measures which flags help.",
    )
    return Weighed(0.01, finding)


def _for_shorter_pauses(case: Case, longest_s: float) -> str:
    figures = case.figures
    if case.has_one_generation:
        return f"Try {_DROP_G1}."
    if figures.get("max_sync_pause_s") == longest_s:
        return (
            "It was a sync of the non-moving collector, which grows with deep stacks, many threads "
            "and weak pointers. Look for those."
        )
    is_split_known = "major_elapsed_s" not in case.miscounts
    if is_split_known and figures.get("major_max_pause_s", longest_s) < _LONG_PAUSE_S:
        return "Only minor collections were long. A smaller -A shortens each, and makes more."
    if memory_findings.is_large(case):
        return "A major collection lasts as long as the live heap is large, so shrink that first."
    if case.is_nonmoving and case.is_unthreaded:
        return "Link with -threaded: only then does the non-moving collector mark concurrently."
    if case.is_nonmoving:
        return "The non-moving collector is on, and still copies the nursery. Try a smaller -A."
    if not case.may_be_from(8, 10):
        return "Keep less data live, or put what does not change in a compact region."
    flag = "+RTS -xn, the non-moving collector (GHC 8.10 on)"
    if "-c" in case.flags:
        flag += ", in place of -c"
    if case.is_unthreaded:
        return (
            f"This program is not threaded. Link it with -threaded before trying {flag}, which "
            "marks concurrently only in the threaded runtime."
        )
    return f"Try {flag}."


def _idle(case: Case) -> Weighed | None:
    if case.is_unthreaded or not (delay_s := case.number_of("-I", _DEFAULT_IDLE_S)):
        return None
    find = _idle_in_rows if "collections" in case.reading.tables else _idle_in_summary
    # The runtime's timer is coarse, so a wait may look a little shorter than the delay.
    if not (evidence := find(case, delay_s * 5 / 6)):
        return None
    remedies = ["-I0 for none; with -I0, finalizers run late and deadlocks go unnoticed"]
    if case.value_of("-Iw"):
        remedies.insert(0, f"-Iw{max(4 * case.number_of('-Iw', 0), 60):.0f} for fewer")
    elif case.may_be_from(8, 10):
        remedies.insert(0, "-Iw60 (GHC 8.10 on) for at most one a minute")
    summary = "The runtime collects the whole heap each time that the program goes idle."
    finding = Finding("idle-gc", summary, evidence, f"Try +RTS {', or '.join(remedies)}.")
    shares = [case.share("major", "cpu"), case.share("major"), case.share("gc", "cpu"), 0.02]
    return Weighed(next(share for share in shares if share > 0), finding)


def _idle_in_rows(case: Case, wait_s: float) -> str:
    major, waited_s, took_s = (
        case.reading.tables.numbers("collections", column)
        for column in ("major", "waited_s", "gc_elapsed_s")
    )
    # On a busy machine, minor collections follow waits as often.
    idle = major & (waited_s >= wait_s)
    idle[-1] = False  # the one at the exit
    if idle.sum() < _FEWEST_IDLE or 2 * idle.sum() < (waited_s >= wait_s).sum():
        return ""
    return (
        f"{idle.sum():,} of {major.sum():,} major collections followed a wait of "
        f"{format_seconds(wait_s)} or more. They took {format_seconds(np.nansum(took_s[idle]))}."
    )


def _idle_in_summary(case: Case, wait_s: float) -> str:
    """More major collections than the heap's growth explains, and time enough spent waiting."""
    figures = case.figures
    majors = figures.get("major_collections", figures.get("residency_samples", 0))
    if majors < _FEWEST_IDLE_IN_SUMMARY or case.has_one_generation or "collections" not in figures:
        return ""
    waited_s = figures.get("mut_elapsed_s", 0) - figures.get("mut_cpu_s", math.inf)
    # Between two that growth brings on, about as much is allocated as is live.
    needed_bytes = majors * figures.get("max_residency_bytes", 0) / 4
    is_unexplained = (
        2 * majors > figures["collections"]
        or figures.get("allocated_bytes", math.inf) < needed_bytes
    )
    is_costly = case.share("gc", "cpu") >= _NOTABLE_GC_SHARE
    if not (is_unexplained and is_costly and waited_s >= wait_s * majors):
        return ""
    return (
        f"{majors:,} of {figures['collections']:,} collections are major, in a program that waited "
        f"for {format_seconds(waited_s)}. GC took {case.spent('gc', 'cpu')}."
    )


def _sparks(case: Case) -> Weighed | None:
    figures = case.figures
    sparks, converted = figures.get("sparks", 0), figures.get("sparks_converted", 0)
    capabilities, cores = figures.get("capabilities", 0), _busy_cores(case, "mut")
    if sparks < _MANY_SPARKS or not capabilities:
        return None
    # Where the cores are busy all the same, sparks that were not needed do no harm.
    if capabilities > 1 and cores is not None and cores > 0.6 * capabilities:
        return None
    if converted >= sparks * (_HARDLY_ANY_CONVERTED if cores is None else _FEW_CONVERTED):
        return None
    evidence = f"{converted:,} of {sparks:,} sparks were converted"
    if cores is not None:
        evidence += (
            f", and the program kept {cores:.1f} of {counted(int(capabilities), 'core')} busy"
        )
    cures = {
        "overflowed": "Most of the rest overflowed. Spark fewer and larger pieces of work.",
        "gcd": "Most of the rest were collected. Use the very value that is sparked.",
        "fizzled": "Most of the rest fizzled. Spark earlier, and do other work first, with pseq.",
        "dud": "Most of the rest were evaluated already. Spark a value before anything forces it.",
    }
    advice = cures[max(cures, key=lambda fate: figures.get(f"sparks_{fate}", 0))]
    if not any(figures.get(f"sparks_{fate}") for fate in cures):
        advice = "Spark fewer and larger pieces of work, and use the very values that are sparked."
    if capabilities == 1:
        advice = "With one capability, nothing is there to run them. Try +RTS -N2 or more."
    finding = Finding(
        "wasted-sparks", "Sparks are made, but few run in parallel.", f"{evidence}.", advice
    )
    return Weighed(max(1 - (cores or 1) / capabilities, _NOTABLE_GC_SHARE), finding)


# Of two with the same weight, the cause stands before its symptom.
CHECKS = (_idle, _sparks, _parallel_gc, _nursery, _productivity, _pauses)
