"""Each kind of mass in words, with its usual cure."""

from collections import Counter
from collections.abc import Iterator, Sequence

from labkit.commands.profile.memory.closures import Closures, Sort
from labkit.commands.profile.memory.clues import duplicate_of_channel
from labkit.commands.profile.memory.facts import Kind
from labkit.commands.profile.memory.holding import Holds, at, with_article
from labkit.commands.profile.memory.masses import Divider, Mass, contents_of, path_to
from labkit.haskell.heap_graph.snapshot import Group
from labkit.units import counted, format_bytes

_LONG_CHAIN, _MANY = 10, 50
_FEW_OF_THE_MAKER = 0.1

_CURES: dict[Kind, str] = {
    "thunks": "Evaluate each value before it is stored: a strict field or binding, or the strict "
    "twin of the function that stores it, such as modifyIORef' or one of Data.Map.Strict.",
    "structure": "Decide when an entry is done with, and remove it then, or bound the structure.",
    "top-level": "Build it where it is used, from an argument, and keep GHC from floating it out "
    "with -fno-full-laziness.",
    "stack": "Recurse in tail position with a strict accumulator, or use foldl', foldM or mapM_.",
    "threads": "End each thread when its work is done, with killThread in a bracket, or withAsync.",
    "slices": "Copy each slice before it is kept, with Text.copy or ByteString.copy.",
    "pinned": "Keep small, long-lived strings unpinned, as ShortByteString or Text.",
}
_UNREAD_CHANNEL = "Nothing reads this end of the channel, or not as fast as it is written."


def cure_for(mass: Mass, closures: Closures) -> str:
    holds = Holds(closures)
    if mass.kind in ("structure", "top-level") and holds.is_in_channel(mass):
        if duplicate := duplicate_of_channel(closures.types):
            return (
                f"{_UNREAD_CHANNEL} The reader has a duplicate, from {at(duplicate)}. Write to a "
                "channel that keeps nothing, such as that of newBroadcastTChan."
            )
        return f"{_UNREAD_CHANNEL} Read it, or use a bounded one, such as a TBQueue."
    return _CURES["structure" if mass.kind == "top-level" and holds.is_in_cell(mass) else mass.kind]


def is_chain(masses: Sequence[Mass]) -> bool:
    """Whether most of it hangs from long chains, and not just some corner."""
    if masses[0].kind != "thunks":
        return False
    thunks = [group for mass in masses for group in mass.troubled]
    chained = sum(each.bytes for each in thunks if each.mean_chain >= _LONG_CHAIN)
    return 2 * chained >= sum(each.bytes for each in thunks)


def what_it_is(masses: Sequence[Mass], closures: Closures, divider: Divider) -> str:
    """Of the masses of one holder, the largest first."""
    first = masses[0]
    troubled = [group for mass in masses for group in mass.troubled]
    count = sum(group.closures for group in troubled)
    if first.kind == "thunks":
        return _thunks(masses, closures)
    if first.kind == "threads":
        return counted(path_to(first.focus)[0].closures, "thread")
    if first.kind == "stack":
        return f"a stack of {counted(count, 'frame')}"
    tops = [group for mass in masses for group in mass.groups]
    if first.kind == "slices":
        noun, used = closures.of(first.focus.code).noun, format_bytes(divider.sliced_bytes(tops))
        return f"buffers behind {counted(count, f'small {noun} slice')} of {used} in all"
    if first.kind == "pinned":
        empty = divider.wasted_bytes(tops) / sum(mass.bytes for mass in masses)
        return f"pinned blocks, {empty:.0%} empty, around {counted(count, 'small byte array')}"
    return _structure(masses, closures)


def _thunks(masses: Sequence[Mass], closures: Closures) -> str:
    troubled = [group for mass in masses for group in mass.troubled]
    inside = [each for each in contents_of(troubled) if closures.of(each.code).sort is Sort.THUNK]
    count, chain = sum(each.closures for each in inside), max(group.chain for group in troubled)
    # The sentence goes on to name their maker, so chains of a library's behind them do not count.
    in_front = sum(group.closures for group in troubled)
    own = sum(each.closures for each in inside if closures.of(each.code).place)
    if not is_chain(masses) or max(in_front, own) < _FEW_OF_THE_MAKER * count:
        return f"kept alive by {counted(in_front, 'unevaluated thunk')}"
    if sum(mass.groups[0].entries for mass in masses) == 1 and 4 * chain >= count:
        return f"a chain of {counted(chain, 'thunk')}"
    return f"{counted(count, 'thunk')} in chains of up to {chain:,}"


def _structure(masses: Sequence[Mass], closures: Closures) -> str:
    focus = masses[0].focus
    closure, nouns = closures.of(focus.code), Holds(closures).nouns(path_to(focus))
    count = sum(mass.focus.closures for mass in masses)
    if closure.is_record:
        return f"{count:,} of `{closure.noun}`"
    records = _heaviest_records(masses, closures)
    if closure.sort is Sort.THUNK:
        who = f"`{closure.maker.name}`" if closure.maker else "a thunk"
        return f"{records or 'data'} that {who} is working through"
    if closure.sort in (Sort.BYTES, Sort.FUNCTION, Sort.OTHER) or not nouns:
        whole = with_article(closure.noun) if count == 1 else counted(count, closure.noun)
        count = 1
    else:
        whole = with_article(nouns[-1]) if focus.entries < _MANY else f"{nouns[-1]}s"
    if records:
        return f"{whole} with {records}"
    return f"{whole} of {counted(count, 'node')}" if count > 1 else whole


def _heaviest_records(masses: Sequence[Mass], closures: Closures) -> str:
    """Such as "500 of `Entry`", or nothing."""
    numbers, sizes = Counter[str](), Counter[str]()
    for group in (each for mass in masses for each in first_records(mass.focus, closures)):
        name = closures.of(group.code).noun
        numbers[name] += group.closures
        sizes[name] += group.bytes
    return "".join(f"{numbers[name]:,} of `{name}`" for name, _ in sizes.most_common(1))


def first_records(group: Group, closures: Closures) -> Iterator[Group]:
    for child in group.children:
        if closures.of(child.code).is_record:
            yield child
        else:
            yield from first_records(child, closures)
