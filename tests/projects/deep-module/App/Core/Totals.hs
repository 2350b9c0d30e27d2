module App.Core.Totals (total) where

total :: Int -> (Int, Int)
total n = go (0, 0) [1 .. n]
  where
    go sums [] = sums
    go (count, sofar) (x : rest) = go (step count sofar x) rest

step :: Int -> Int -> Int -> (Int, Int)
step count sofar x = (count + 1, sofar + x)
{-# NOINLINE step #-}
