{-# LANGUAGE BangPatterns #-}
{-# LANGUAGE MagicHash #-}
{-# LANGUAGE UnboxedTuples #-}

-- | Which small values the wrapper gets to: rows of case, collections so far and percent shared.
module Reach (Byte (..), rows) where

import Control.Exception (evaluate)
import Control.Monad (forM, replicateM_)
import Data.Word (Word8)
import GHC.Exts
import GHC.IO (IO (..))
import System.Mem (performMajorGC)

data Byte = Byte !Word8

-- | The list repeats after this many values, so equal ones lie this far apart.
period :: Int
period = 100

rows :: Int -> IO [[String]]
rows count =
  concat
    <$> sequence
      [ try "a tagged pointer" (mapM evaluate . lazily word)
      , try "an untagged pointer" (mapM (\value -> evaluate value >>= untag) . lazily word)
      , try "an evaluated thunk" (\values -> let list = lazily word values in list <$ mapM_ evaluate list)
      , try "a selector thunk" (fmap firsts . mapM (fmap (\value -> (value, ())) . evaluate) . lazily word)
      , try "Word8" (mapM evaluate . lazily (fromIntegral :: Int -> Word8))
      , try "a user's type around a Word8" (mapM evaluate . lazily (Byte . fromIntegral))
      ]
  where
    word = fromIntegral :: Int -> Word
    try :: String -> ([Int] -> IO [a]) -> IO [[String]]
    try name make = map (name :) <$> afterCollections count make

afterCollections :: Int -> ([Int] -> IO [a]) -> IO [[String]]
afterCollections count make = forM [1, 2] $ \collections -> do
  -- A used nursery, as in any real program, and room to build the list without a collection.
  _ <- evaluate (sum (lazily (* (-7919)) [collections .. 100 * count]))
  performMajorGC
  values <- make (lazily (`mod` period) [collections .. count + collections])
  _ <- evaluate (length values)
  replicateM_ collections performMajorGC
  let pairs = zipWith isSame values (drop period values)
  percent <- evaluate (100 * length (filter id pairs) `div` length pairs)
  pure [show collections, show percent]
{-# NOINLINE afterCollections #-}

lazily :: (a -> b) -> [a] -> [b]
lazily = map
{-# NOINLINE lazily #-}

firsts :: [(a, b)] -> [a]
firsts [] = []
firsts (pair : pairs) = (case pair of (first, _) -> first) : firsts pairs
{-# NOINLINE firsts #-}

-- | Nothing is allocated between the two steps, so the value cannot move.
untag :: a -> IO a
untag value = IO $ \world -> case anyToAddr# value world of
  (# later, address #) -> case addrToAny# (int2Addr# (andI# (addr2Int# address) -8#)) of
    (# untagged #) -> (# later, untagged #)
{-# NOINLINE untag #-}

isSame :: a -> a -> Bool
isSame !one !other = isTrue# (reallyUnsafePtrEquality# one other)
{-# NOINLINE isSame #-}
