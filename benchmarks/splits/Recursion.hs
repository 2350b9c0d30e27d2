-- The callers are 20,000 frames below the work.
module Main (main) where

import Control.Monad (forM_)
import System.Environment (getArgs)

descend :: Int -> Int -> Int
descend 0 seed = seed
descend depth seed = length (show (depth + seed)) `seq` 1 + descend (depth - 1) seed
{-# NOINLINE descend #-}

repeatedly :: Int -> Int -> Int
repeatedly times seed = sum [descend 20000 (seed + each) | each <- [1 .. times]]
{-# NOINLINE repeatedly #-}

often, seldom :: Int -> Int
often seed = 1 + repeatedly 7 seed -- 7 parts
seldom seed = 2 + repeatedly 3 seed -- 3 parts
{-# NOINLINE often #-}
{-# NOINLINE seldom #-}

main :: IO ()
main = do
  [tenths] <- map read <$> getArgs
  forM_ [1 .. 18 * tenths] $ \seed -> print (often seed + seldom seed)
