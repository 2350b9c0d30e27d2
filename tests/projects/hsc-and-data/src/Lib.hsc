module Lib (bits, next, total) where

#include <limits.h>

foreign import ccall "f" next :: Int -> Int

bits :: Int
bits = #const CHAR_BIT

total :: Int -> (Int, Int)
total n = go (0, 0) [1 .. n]
  where
    go sums [] = sums
    go (count, sofar) (x : rest) = go (step count sofar x) rest

step :: Int -> Int -> Int -> (Int, Int)
step count sofar x = (count + 1, sofar + x)
{-## NOINLINE step ##-}
