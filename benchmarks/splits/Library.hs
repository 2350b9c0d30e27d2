-- Three callers of one library function.
module Main (main) where

import Control.Monad (forM_)
import qualified Data.List as List
import qualified Data.Map.Strict as Map
import System.Environment (getArgs)

counts :: Int -> Int -> Int
counts seed size = Map.size (List.foldl' count Map.empty [seed .. seed + size])
  where
    count seen number = Map.insertWith (+) (show (number * number `mod` 101)) (1 :: Int) seen
{-# NOINLINE counts #-}

large, medium, small :: Int -> Int
large seed = 1 + counts seed 60000 -- 6 parts
medium seed = 2 + counts seed 30000 -- 3 parts
small seed = 3 + counts seed 10000 -- 1 part
{-# NOINLINE large #-}
{-# NOINLINE medium #-}
{-# NOINLINE small #-}

main :: IO ()
main = do
  [tenths] <- map read <$> getArgs
  forM_ [1 .. 12 * tenths] $ \seed -> print (large seed + medium seed + small seed)
