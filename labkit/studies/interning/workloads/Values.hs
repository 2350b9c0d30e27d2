{-# LANGUAGE BangPatterns #-}

-- | A list of boxed values of one type, with a chosen share of them in the shared range.
module Values (First (..), Second (..), Spread (..), workloads) where

import Control.Exception (evaluate)
import Data.Char (chr, ord)
import Data.Int (Int16, Int32, Int8)
import Data.Word (Word16, Word32, Word8)
import Draw
import System.Mem (performMajorGC)

data Spread = Spread {range :: (Int, Int), shareInRange :: Double}

-- The proposal's own type, and the same with its constructors the other way round.
data First = MyIntFirst !Int | UndefinedSecond

data Second = UndefinedFirst | MyIntSecond !Int

workloads :: [(String, Spread -> Int -> Seed -> IO Int)]
workloads =
  [ ("Int", hold anyInt id id)
  , ("Char", hold (0, ord maxBound) chr ord)
  , ("Word", hold (0, maxBound) (fromIntegral :: Int -> Word) fromIntegral)
  , ("Int8", narrow (0 :: Int8))
  , ("Int16", narrow (0 :: Int16))
  , ("Int32", narrow (0 :: Int32))
  , ("Word8", narrow (0 :: Word8))
  , ("Word16", narrow (0 :: Word16))
  , ("Word32", narrow (0 :: Word32))
  , ("T (MyInt first)", hold anyInt MyIntFirst fromFirst)
  , ("T (MyInt second)", hold anyInt MyIntSecond fromSecond)
  ]
  where
    anyInt = (minBound, maxBound)
    fromFirst (MyIntFirst value) = value
    fromFirst UndefinedSecond = 0
    fromSecond UndefinedFirst = 0
    fromSecond (MyIntSecond value) = value

narrow :: (Bounded a, Integral a) => a -> Spread -> Int -> Seed -> IO Int
narrow like = hold (widen minBound, widen maxBound) fromIntegral widen
  where
    widen value = fromIntegral (value `asTypeOf` like)
{-# INLINE narrow #-}

-- | Builds the list twice over, with a major collection while each is alive.
hold :: (Int, Int) -> (Int -> a) -> (a -> Int) -> Spread -> Int -> Seed -> IO Int
hold bounds box unbox spread size seed = checksum <$> mapM (once . split seed) [1, 2]
  where
    once start = do
      values <- evaluate (build start size [])
      performMajorGC
      evaluate (checksum (map unbox values))
    build _ 0 values = values
    build start count values =
      let !value = box $! draw bounds spread (split start count)
       in build start (count - 1) (value : values)
{-# NOINLINE hold #-}

-- | A type that has no value on the side asked for gives one from the other side.
draw :: (Int, Int) -> Spread -> Seed -> Int
draw (least, greatest) (Spread (low, high) share) seed
  | wantsInside && fst inside <= snd inside = between inside next
  | high < greatest = between (max least (high + 1), min greatest (max 0 high + 10000)) next
  | least < low = between (max least (low - 10000), min greatest (low - 1)) next
  | otherwise = between inside next
  where
    wantsInside = fromIntegral (below 1000000 seed) < share * 1000000
    inside = (max least low, min greatest high)
    next = split seed 0
