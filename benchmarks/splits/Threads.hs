-- Each caller has a thread of its own.
module Main (main) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad (forM, forM_)
import qualified Data.List as List
import System.Environment (getArgs)

sortings :: Int -> Int -> Int
sortings times seed = sum [last (List.sort (scattered (seed + each))) | each <- [1 .. times]]
  where
    scattered start = [number * 7919 `mod` 1009 | number <- [start .. start + 500]]
{-# NOINLINE sortings #-}

first, second, third :: Int -> Int
first seed = 1 + sortings 500 seed -- 5 parts
second seed = 2 + sortings 300 seed -- 3 parts
third seed = 3 + sortings 200 seed -- 2 parts
{-# NOINLINE first #-}
{-# NOINLINE second #-}
{-# NOINLINE third #-}

main :: IO ()
main = do
  [tenths] <- map read <$> getArgs
  setNumCapabilities 2
  forM_ [1 .. 3 * tenths `div` 2] $ \seed -> do
    results <- forM [first, second, third] $ \job -> do
      result <- newEmptyMVar
      result <$ forkIO (putMVar result =<< evaluate (job seed))
    print . sum =<< mapM takeMVar results
