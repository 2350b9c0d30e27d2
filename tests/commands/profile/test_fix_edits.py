import random
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labkit.commands.profile.fixing.blame import blamed
from labkit.commands.profile.fixing.candidates import CURES, candidates
from labkit.commands.profile.fixing.cures.fields import strict_field
from labkit.commands.profile.fixing.diff import unified_diff
from labkit.commands.profile.fixing.edits import apply_edits
from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.program import Program
from labkit.commands.profile.fixing.tabs import with_tabs_of, without_tabs
from labkit.commands.profile.memory.facts import Holder, Step
from labkit.project.build_folder import ErrorPlace

SPELLINGS = (Path(__file__).with_name("fixable") / "Spellings.hs").read_bytes()


def program_of(text, file="Main.hs", *, has_bangs=True, ghc=(9, 12)):
    return Program([Module(file, text, has_bangs=has_bangs)], ghc)


def every_edit(program):
    edits = [edit for each in program.definitions for cure in CURES for edit in cure(each, program)]
    return list(dict.fromkeys([*edits, *filter(None, map(strict_field, program.fields))]))


def texts_after_each_edit(text, file="Main.hs", **options):
    program = program_of(text.encode(), file, **options)
    edited = (apply_edits([edit], program.originals) for edit in every_edit(program))
    return [each.texts[file].decode() for each in edited]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("data T = T {a :: Maybe Int}", "data T = T {a :: !(Maybe Int)}"),
        ("data T = T Int ~Bool", "data T = T Int !Bool"),
        ("data T where\n  T :: Int -> T", "data T where\n  T :: !Int -> T"),
        ("go n (x : xs) = go (n + x) xs", "go !n (x : xs) = go (n + x) xs"),
        ("f = \\x -> Just x", "f = \\ !x -> Just x"),
        ("f p = (a, b) where (a, b) = g p", "f p = (a, b) where !(!a, !b) = g p"),
        ("f x = Just (x + 1)", "f x = Just $! x + 1"),
        ("f x = pure (g x) >> h", "f x = (pure $! g x) >> h"),
        ("f r x = writeIORef r $ g x", "f r x = writeIORef r $! g x"),
        ("f x = (g x, x)", "f x = let !part1 = g x in (part1, x)"),
        ("f = modifyMVar_ v (pure . g)", "f = modifyMVar_ v ((pure $!) . g)"),
        ("f = modifyTVar v g", "f = modifyTVar' v g"),
        ("f = do\n  _ <- forM xs g\n  h", "f = do\n  forM_ xs g\n  h"),
        (
            "f x r = r {a = take 3 (x : a r)}",
            "f x r = r {a = let new = take 3 (x : a r) in foldr seq new new}",
        ),
        (
            "import qualified Data.Map\nf = Data.Map.insert",
            "import qualified Data.Map.Strict as Data.Map\nf = Data.Map.insert",
        ),
        (
            "import Control.Monad.Writer\nf = tell",
            "import Control.Monad.Writer.CPS\nf = tell",
        ),
        (
            "import Data.IORef (modifyIORef)\nf = modifyIORef",
            "import Data.IORef (modifyIORef')\nf = modifyIORef'",
        ),
        (
            "import Data.Text (Text)\ndata T = T !Text\nf x = T x",
            "import Data.Text (Text)\nimport qualified Data.Text as Text\n"
            "data T = T !Text\nf x = T (Text.copy x)",
        ),
        ("f = g", "{-# OPTIONS_GHC -fno-full-laziness #-}\nf = g"),
        (
            "go n = case n of 0 -> 1\n                 _ -> go (n - 1)",
            "go !n = case n of 0 -> 1\n                  _ -> go (n - 1)",
        ),
    ],
)
def test_a_cure_is_spelled_as_a_person_would(before, after):
    assert after + "\n" in texts_after_each_edit(before + "\n")


@pytest.mark.parametrize(
    ("text", "absent"),
    [
        ("newtype T = T Int", "!"),
        ("{-# LANGUAGE StrictData #-}\ndata T = T Int", "!"),
        ("f = do\n  g\n  mapM h xs", "mapM_"),
        ('f = "foldl" -- foldl', "foldl'"),
        ("foldl = g\nf = foldl", "foldl'"),
        ("cell = unsafePerformIO (newIORef 0)", "INLINE"),
    ],
)
def test_what_would_be_wrong_is_not_offered(text, absent):
    assert not any(absent in each for each in texts_after_each_edit(text + "\n"))


def test_a_pragma_or_an_import_is_added_only_where_it_is_needed():
    fold, loop = "module M where\nf = foldl g\n", "go n = go (n + 1)\n"
    assert fold.replace("foldl", "foldl'") in texts_after_each_edit(fold)
    with_import = "module M where\nimport Data.List (foldl')\nf = foldl' g\n"
    assert with_import in texts_after_each_edit(fold, ghc=(9, 6))
    banged = "{-# LANGUAGE BangPatterns #-}\ngo !n = go (n + 1)\n"
    assert banged in texts_after_each_edit(loop, has_bangs=False)
    literate = texts_after_each_edit(f"Prose.\n\n> {loop}", "Main.lhs", has_bangs=False)
    assert "Prose.\n\n> {-# LANGUAGE BangPatterns #-}\n> go !n = go (n + 1)\n" in literate


def test_suspicion_reaches_a_callee_that_was_inlined_and_not_a_stranger():
    text = (
        b"step x = Just (x + 1)\nunused x = Just (x + 2)\nmain = print (loop step)\nloop f = f 1\n"
    )
    place = Step(name="main", source="Main.hs:3:15-23")
    holder = Holder.model_construct(
        name="main", source=place.source, bytes=2**25, kind="thunks", path=[], made_at=[place]
    )
    program = program_of(text)
    edits = candidates([holder], program)
    assert b"Just $! x + 1" in apply_edits(edits[:1], program.originals).texts["Main.hs"]
    assert b"unused x = Just (x + 2)" in apply_edits(edits, program.originals).texts["Main.hs"]
    assert not candidates([holder.model_copy(update={"kind": "threads"})], program)


def test_an_error_blames_the_edit_at_its_column_below_a_new_pragma():
    program = program_of(b"go n = go (foldl f n) (iterate g n)\n", has_bangs=False)
    edits = [each for each in every_edit(program) if each.sort == "strictness"]
    edited = apply_edits(edits, program.originals)
    lines = edited.texts["Main.hs"].decode().split("\n")
    line = next(number for number, text in enumerate(lines) if "iterate' g" in text)
    place = ErrorPlace("./Main.hs", line + 1, lines[line].index("iterate'") + 1)
    assert [each.what for each in blamed([place], edited)] == ["use iterate' for iterate"]
    assert not blamed([place._replace(file="Other.hs")], edited)


@pytest.mark.parametrize("seed", range(12))
def test_any_edits_together_still_parse_whatever_the_line_ends_and_tabs(seed):
    chance = random.Random(seed)
    text = SPELLINGS.replace(b"\n" + 8 * b" ", b"\n\t") if seed % 2 else SPELLINGS
    text = text.replace(b"\n", b"\r\n") if seed % 3 else text
    program = program_of(text, has_bangs=False)
    edits = every_edit(program)
    assert len(edits) == len(every_edit(program_of(SPELLINGS)))
    chosen = chance.sample(edits, chance.randrange(1, len(edits)))
    edited = apply_edits(chosen, program.originals).texts["Main.hs"]
    assert edited != text
    assert not Module("Main.hs", edited, has_bangs=False).root.has_error
    assert edited.count(b"\r\n") == (edited.count(b"\n") if seed % 3 else 0)
    assert edited.count(b"\t") == text.count(b"\t")


@settings(derandomize=True)
@given(st.text(" \tλa", max_size=12), st.text("!a ", max_size=3), st.integers(0, 30))
def test_tabs_come_back_without_moving_anything(line, inserted, column):
    plain = line.expandtabs(8)
    edited = (plain[:column] + inserted + plain[column:]).encode()
    restored = with_tabs_of(line.encode(), edited)
    assert without_tabs(restored) == edited
    assert inserted or restored == line.encode()


@pytest.mark.parametrize("seed", range(20))
def test_git_applies_the_diff_in_a_folder_below_the_top(seed, repository):
    chance = random.Random(seed)
    name = chance.choice(["A.hs", "my code/A b.hs", 'q"uo\\te.hs', "λ/A.hs"])
    pieces = [b"x = 1\n", b"\ty\r\n", b"\n", b"-- \xff\x0c\r z\n", b"--- a/b\n"]
    before, after = (
        b"".join(chance.choices(pieces, k=12)) + chance.choice([last, last + b"\n"])
        for last in (b"old", b"new")
    )
    folder = repository.folder / "package"
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_bytes(before)
    patch = unified_diff({name: before}, {name: after})
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=folder, check=True)
    assert (folder / name).read_bytes() == after
