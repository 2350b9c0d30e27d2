module Main (main) where

import Catalog (dollars)
import qualified Data.List as List
import Tables (items)
import Totals (Totals (..), record)

main :: IO ()
main = putStrLn (show (orders totals) ++ " orders, " ++ dollars (takings totals))
  where
    totals = List.foldl' record (Totals 0 0) [n * n `mod` items | n <- [1 .. 2000000]]
