import pytest

from labkit.haskell.definitions import Definitions

SOURCE = b"""{-# LANGUAGE CPP #-}
module Shapes (area) where
import Data.List

area :: Shape -> Int
area (Square side) = side * helper -- area
  where
    helper = side -- area
{-
hidden = 1
-}
#if defined(NEW)
area other = ( -- area
#else
area other = (1 +
#endif
  2) -- area
left <+> right = left -- <+>
(<->) left right = left -- <->
left `beside` right = left -- beside
instance Show a => Show (Tree a) where
  show _ = "" -- show (Show (Tree a))
  one == other = -- == (Show (Tree a))
    True -- == (Show (Tree a))
data Tree a = Leaf
  deriving Eq -- data Tree
foreign import ccall "sin" sine :: Double -> Double -- sine
gr\xc3\xb6\xc3\x9fe' = 1 -- gr\xc3\xb6\xc3\x9fe'
"""


@pytest.mark.parametrize("is_literate", [False, True])
def test_each_line_is_in_the_definition_that_its_comment_names(is_literate):
    lines = SOURCE.split(b"\n")
    text = b"\n".join(b"> " + line if is_literate and line[:1] != b"#" else line for line in lines)
    definitions = Definitions("Shapes.lhs" if is_literate else "Shapes.hs", text)
    marked = {
        n: line.split(b" -- ")[1].decode() for n, line in enumerate(lines, 1) if b" -- " in line
    }
    assert {number: definitions.at(number) for number in marked} == marked
    assert definitions.line_of("hidden") is None


def test_only_a_change_to_its_code_edits_a_definition():
    def code(text):
        return Definitions("Shapes.hs", text).code_of("area")

    assert code(SOURCE) == code(b"\n\n" + SOURCE.replace(b"-- area", b"").replace(b"<+>", b"<*>"))
    assert code(SOURCE) != code(SOURCE.replace(b"helper = side", b"helper = 2"))
