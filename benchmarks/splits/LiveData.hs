-- The callers build maps that outlive collections, so much of the time is the collector's.
module Main (main) where

import Control.Monad (forM_)
import qualified Data.IntMap.Strict as IntMap
import System.Environment (getArgs)

tables :: Int -> Int -> Int
tables times seed = sum [IntMap.size (table (seed + each)) | each <- [1 .. times]]
  where
    table from = IntMap.fromList [(key * 7919 `mod` 1000003, key) | key <- [from .. from + 50000]]
{-# NOINLINE tables #-}

thrice, twice :: Int -> Int
thrice seed = 1 + tables 3 seed -- 3 parts
twice seed = 2 + tables 2 seed -- 2 parts
{-# NOINLINE thrice #-}
{-# NOINLINE twice #-}

main :: IO ()
main = do
  [tenths] <- map read <$> getArgs
  forM_ [1 .. tenths `div` 2] $ \seed -> print (thrice seed + twice seed)
