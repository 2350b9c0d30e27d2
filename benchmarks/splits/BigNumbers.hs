-- The work is in GMP, and what it allocates is byte arrays.
module Main (main) where

import Control.Monad (forM_)
import System.Environment (getArgs)

powers :: Int -> Int -> Int
powers times seed = sum [fromInteger (base each ^ (2000 :: Int) `mod` 97) | each <- [1 .. times]]
  where
    base each = 1000003 + toInteger ((seed + each) `mod` 7)
{-# NOINLINE powers #-}

many, few :: Int -> Int
many seed = 1 + powers 300 seed -- 3 parts
few seed = 2 + powers 100 seed -- 1 part
{-# NOINLINE many #-}
{-# NOINLINE few #-}

main :: IO ()
main = do
  [tenths] <- map read <$> getArgs
  forM_ [1 .. 4 * tenths] $ \seed -> print (many seed + few seed)
