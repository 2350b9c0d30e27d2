-- | Averages some readings, and leaks.
module Main (main) where

import qualified Data.List as List

data Mean = Mean Int Int

add :: Mean -> Int -> Mean
add (Mean count total) reading = Mean (count + 1) (total + reading * reading `mod` 1000)
{-# NOINLINE add #-}

main :: IO ()
main = print (total `div` count)
  where
    Mean count total = List.foldl' add (Mean 0 0) [1 .. 1000000]
