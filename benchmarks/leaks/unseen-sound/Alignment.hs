-- Dynamic programming in a lazy array, whose cells are thunks by design.
module Main (main) where

import Data.Array

strand :: Int -> Int -> Array Int Char
strand size seed = listArray (1, size) ["ACGT" !! (n `div` 65536 `mod` 4) | n <- iterate step seed]
  where
    step n = (n * 1103515245 + 12345) `mod` 2147483648

distance :: Array Int Char -> Array Int Char -> Int
distance left right = table ! corner
  where
    corner = (length left, length right)
    table = listArray ((0, 0), corner) (map cell (range ((0, 0), corner)))
    cell (i, 0) = i
    cell (0, j) = j
    cell (i, j) =
      minimum [table ! (i - 1, j) + 1, table ! (i, j - 1) + 1, table ! (i - 1, j - 1) + fromEnum (left ! i /= right ! j)]

main :: IO ()
main = print (distance (strand 800 1) (strand 800 2))
