"""The functions that the study's pull requests changed, as they are named in a profile."""

import re
from dataclasses import dataclass

import pandas as pd

from labkit.studies.rustc.crates import DOCS, OBLIGATIONS, TABLE, control_of


@dataclass(frozen=True)
class Trace:
    """A pattern to look for in one crate's profile: in the names of functions for `instructions`,
    and in allocation stacks for `blocks` and `allocated_bytes`."""

    crate: str
    column: str
    pattern: str
    words: str


# By the `pull_requests` column of the published table.
TRACES = {
    "65455": Trace(
        control_of(DOCS),
        "blocks",
        r"TokenStream as core::convert::From<\S*TokenTree>|TokenTree as core::convert::Into",
        "blocks allocated in turning a token tree into a stream",
    ),
    "65641": Trace(
        DOCS,
        "instructions",
        r"TokenStream as \S*Encodable",
        "instructions in encoding token streams",
    ),
    "65260": Trace(
        TABLE, "instructions", r"lub_concrete_regions", "instructions in the call that it skips"
    ),
    "65480 65425": Trace(
        TABLE,
        "instructions",
        r"lexical_region_resolve::resolve|SmallVec<A>::retain",
        "instructions in the loop over region constraints",
    ),
    "66537": Trace(
        TABLE,
        "instructions",
        r"is_local_ever_initialized|check_access_permissions",
        "instructions in the borrow checker's test of access",
    ),
    "66012": Trace(
        OBLIGATIONS, "instructions", r"trivial_dropck_outlives", "instructions in that query"
    ),
    "65463": Trace(
        TABLE, "allocated_bytes", r"expand_pattern", "bytes allocated in expanding patterns"
    ),
    "66540": Trace(
        TABLE,
        "blocks",
        r"create_match_candidates|candidate_without_match_pair|simplify_candidate",
        "blocks allocated for match candidates",
    ),
    "65426 65545 65657 65776": Trace(
        control_of(DOCS),
        "instructions",
        r"\bsyntax_pos::symbol::",
        "instructions in the symbol module",
    ),
}


def traced(crate: str, profile: pd.DataFrame) -> pd.DataFrame:
    """`pull_requests, counted, amount` for each of this crate's traces.

    A trace of allocations gets its instructions too: they show whether its functions still exist.
    """
    names = profile["function" if "function" in profile else "stack"]
    rows = [
        (f"#{key}", column, profile[column][names.str.contains(trace.pattern)].sum())
        for key, trace in TRACES.items()
        for column in sorted({trace.column, "instructions"})
        if trace.crate == crate and column in profile
    ]
    return pd.DataFrame(rows, columns=["pull_requests", "counted", "amount"])


def plain_name(function: str) -> str:
    """Without the hashes that differ from build to build."""
    return re.sub(r"(::h[0-9a-f]{16})?(\.llvm\.\d+)?$|(?<=\w)\[[0-9a-f]{8,16}\]", "", function)
