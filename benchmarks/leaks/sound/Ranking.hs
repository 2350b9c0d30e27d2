-- A sort, which needs all of its input at once.
module Main (main) where

import qualified Data.List as List
import Data.Ord (comparing)

data Runner = Runner {bib :: !Int, name :: !String, millis :: !Int}

results :: Int -> [Runner]
results count = [Runner n ("runner " ++ show (n * 104729)) (7200000 + n * n * 7919 `mod` 9000011) | n <- [1 .. count]]

seal :: Int -> (Int, Runner) -> Int
seal total (place, runner) = (total * 31 + place * bib runner + length (name runner)) `mod` 1000000007

main :: IO ()
main = print (List.foldl' seal 0 (zip [1 ..] (List.sortBy (comparing name <> comparing millis) (results 90000))))
