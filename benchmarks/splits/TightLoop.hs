-- The callers take turns every few hundred bytes, far more often than samples are taken.
module Main (main) where

import Control.Exception (evaluate)
import Control.Monad (forM_)
import System.Environment (getArgs)

cells :: Int -> Int -> [Int] -> [Int]
cells 0 _ rest = rest
cells count seed rest = next `seq` cells (count - 1) next (next : rest)
  where
    next = seed * seed `mod` 1009
{-# NOINLINE cells #-}

longer, shorter :: Int -> Bool
longer seed = null (cells 40 seed []) -- 2 parts
shorter seed = null (cells 20 seed []) -- 1 part
{-# NOINLINE longer #-}
{-# NOINLINE shorter #-}

main :: IO ()
main = do
  [tenths] <- map read <$> getArgs
  forM_ [1 .. 250000 * tenths] $ \seed -> evaluate (longer seed) >> evaluate (shorter seed)
