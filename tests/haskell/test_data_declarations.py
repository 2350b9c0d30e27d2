import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.haskell.data_declarations import pointer_fields, read_declarations

SOURCE = b"""module A where
newtype Count = Count Int
data Row = Row
  { key, size :: !Int -- data Not = This
#if 1
  , name :: {-# UNPACK #-} !Text
#endif
  , count :: !Count
  , rest :: Map.Map Int [Row]
  }
  | Int :+ !Row
  deriving (Show)
data Shape where
  Circle :: !Double -> Maybe Row -> Shape
f = let broken = in
type Rows = [Row]
"""


def constructors(text, file="A.hs"):
    return {each.name: each for each in read_declarations(file, text).constructors}


def test_constructors_of_every_form_are_read_with_their_lines():
    found = constructors(SOURCE)
    assert list(found) == ["Count", "Row", ":+", "Circle"]
    fields = [(each.name, each.line, each.is_strict) for each in found["Row"].fields]
    assert fields[1:3] == [("size", 4, True), ("name", 6, True)]
    assert found["Row"].fields[-1].types == ["Map", "Int", "[", "Row"]
    assert [each.is_strict for each in found["Circle"].fields] == [True, False]
    assert read_declarations("A.hs", SOURCE).aliases == {"Count": ["Int"], "Rows": ["[", "Row"]}


@pytest.mark.parametrize(
    ("pointers", "names"),
    [(2, ["name", "rest"]), (5, ["key", "size", "name", "count", "rest"]), (7, None)],
)
def test_pointers_are_matched_to_fields_only_where_a_layout_fits(pointers, names):
    aliases = read_declarations("A.hs", SOURCE).aliases
    fields = pointer_fields(constructors(SOURCE)["Row"], pointers, aliases)
    assert (fields and [each.name for each in fields]) == names


@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from(["Int", "[a]", "(Maybe Int)"])), min_size=1),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_record_is_read_as_it_was_written(fields, newline, is_literate):
    written = [f"f{n} :: {'!' * strict}{name}" for n, (strict, name) in enumerate(fields)]
    lines = ["data T a = T", f"\t{{ {written[0]}", *(f"\t, {each}" for each in written[1:]), "  }"]
    text = "".join(f"{'> ' * is_literate}{line}{newline}" for line in ["module A where", *lines])
    found = constructors(text.encode(), "A.lhs" if is_literate else "A.hs")["T"].fields
    expected = [(f"f{n}", n + 3, strict) for n, (strict, _) in enumerate(fields)]
    assert [(each.name, each.line, each.is_strict) for each in found] == expected
