"""Tell the formats apart by their content."""

import webencodings

from labkit.formats.build_log import read_build_log
from labkit.formats.cachegrind import read_cachegrind_files, read_cachegrind_totals
from labkit.formats.eventlog import read_eventlog
from labkit.formats.eventlog_framing import MAGIC
from labkit.formats.heap_profile import read_heap_profiles
from labkit.formats.hls_table import read_hls_tables
from labkit.formats.hyperfine import read_hyperfine
from labkit.formats.pasted import plain_lines
from labkit.formats.reading import Reading, UnreadableError
from labkit.formats.rts_oneline import read_machine_readable, read_one_liners
from labkit.formats.rts_runs import IDRIS_LINE, read_rts_runs

MOST_EVENTLOG_BYTES = 4 * 2**30
MOST_TEXT_BYTES = 2**30

_TEXT_READERS = (
    read_rts_runs,
    read_one_liners,
    read_machine_readable,
    read_heap_profiles,
    read_hls_tables,
    read_cachegrind_files,
    read_cachegrind_totals,
    read_hyperfine,
)
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh")


def most_bytes(head: bytes) -> int:
    """The limit on a file that starts with `head`."""
    return MOST_EVENTLOG_BYTES if head.startswith(MAGIC) else MOST_TEXT_BYTES


def read_any(data: bytes) -> list[Reading]:
    """Every run that `data` holds, in its order. One text may hold several formats."""
    if data and data.startswith(MAGIC[: len(data)]):
        return [read_eventlog(data)]
    if data.startswith(_ARCHIVES):
        raise UnreadableError("is compressed. Unpack it first.")
    lines = plain_lines(webencodings.decode(data, "utf-8")[0])
    readings = [reading for reader in _TEXT_READERS for reading in reader(lines)]
    # Beside the statistics of a compiler, the lines of its first build are only its output.
    builds = read_build_log(lines)
    readings += [each for each in builds if not readings or each.tables["rebuilt"]["reason"].any()]
    if readings:
        return sorted(readings, key=lambda reading: reading.line)
    if not any(lines):
        raise UnreadableError(
            "is empty. The runtime writes its statistics to standard error, when the program ends."
        )
    if any(map(IDRIS_LINE.search, lines)):
        raise UnreadableError("holds the statistics of Idris's runtime. Only GHC's are read.")
    raise UnreadableError(
        "holds nothing that labkit reads. Give the output of +RTS -s, -t, -S, -h or -l, "
        "a build log, an HLS benchmark table, Cachegrind's output or hyperfine's JSON."
    )
