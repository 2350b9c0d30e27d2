"""Harmless edits, to sources in every style, as the real compiler judges them."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.haskell.source_text import headers, with_comment, with_export
from labkit.toolchains.ghc import find_ghc, ghc_environment

STYLES = {
    "Plain.hs": b"module Plain where\nx :: Int\nx = 1",
    "Empty.hs": b"{-# LANGUAGE NoImplicitPrelude #-}\nmodule Empty () where",
    "Windows.hs": b"\xef\xbb\xbfmodule Windows\r\n  ( x\r\n  ) where\r\nx :: Int\r\nx = 1\r\n",
    "Remarks.hs": (
        b"{- |\nmodule Wrong (y) where {- inner -}\n-}\n-- {- not opened\n"
        b'module Remarks {-# WARNING "(old)" #-} -- (why\n  (x) where\nx :: Int\nx = 1 -- \xe9'
    ),
    "Indented.hs": b"module Indented (x) where\n\n  -- first\n    x :: Int\n    x = 1\n",
    "Chosen.hs": (
        b"{-# LANGUAGE CPP #-}\n#if 0\nmodule Chosen (y) where\n#else\nmodule Chosen (x) where\n"
        b"#endif\nx :: Int\nx = 1\n"
    ),
    "Bird.lhs": b"module Prose (here)\n\n>  module Bird (x) where\n\nSo:\n\n>  x :: Int\n>  x = 1",
    "Latex.lhs": b"\\begin{code}\nmodule Latex (x) where\nx :: Int\nx = 1\n\\end{code}\nThe end.",
}


@pytest.mark.parametrize("name", STYLES)
def test_the_header_is_found_in_code_alone(name):
    assert {header.module for header in headers(name, STYLES[name])} == {name.partition(".")[0]}


@pytest.mark.slow
def test_every_style_still_compiles_and_exports_the_new_names(tmp_path):
    for name, text in STYLES.items():
        for number in (1, 2):
            text = with_comment(name, with_export(name, text, number), number)
        (tmp_path / name).write_bytes(text)
    imports = (
        f"import {name.partition('.')[0]} (labkitExport1, labkitExport2)\n" for name in STYLES
    )
    (tmp_path / "All.hs").write_text(f"module All where\n{''.join(imports)}")
    argv = [find_ghc("9.12.1").executable, "-fno-code", "All.hs"]
    result = subprocess.run(argv, cwd=tmp_path, env=ghc_environment(), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


@given(
    st.sampled_from(["A.hs", "A.lhs"]), st.lists(st.sampled_from(list(STYLES.values()))), st.data()
)
def test_an_edit_to_any_text_only_adds(name, parts, data):
    text = b"\n".join(parts)
    text = text[data.draw(st.integers(0, len(text))) :]
    assert with_export(name, text, 7).replace(b"labkitExport7,", b"").startswith(text)
