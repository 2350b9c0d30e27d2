module Main (main) where

import Runner

data Interval = Interval {low :: !Int, high :: !Int}

intervals :: Int -> [Interval]
intervals size = [Interval (n `mod` 1999) (n `div` 1999) | n <- [1 .. size]]

midpointInside :: Interval -> Bool
midpointInside range = low range <= middle && middle <= high range
  where
    middle = (low range + high range) `div` 2

main :: IO ()
main = checkUpTo [1000, 50000, 3500000] intervals midpointInside
