-- | Repeatable pseudo-random numbers and checksums, from SplitMix's finaliser.
module Draw (Seed, below, between, checksum, logUniform, split) where

import Data.Bits (shiftR, xor)
import qualified Data.List as List

type Seed = Int

-- | An independent seed for each number.
split :: Seed -> Int -> Seed
split seed number = fromIntegral (fold 31 (fold 27 (fold 30 start * first) * second))
  where
    start = fromIntegral seed + 0x9e3779b97f4a7c15 * fromIntegral (number + 1) :: Word
    fold bits word = word `xor` (word `shiftR` bits)
    (first, second) = (0xbf58476d1ce4e5b9, 0x94d049bb133111eb)

below :: Int -> Seed -> Int
below bound seed = (seed `shiftR` 8) `mod` bound

between :: (Int, Int) -> Seed -> Int
between (lowest, highest) seed = lowest + below (highest - lowest + 1) seed

-- | Under 2^bits, with every length as likely as any other: small numbers are the common ones.
logUniform :: Int -> Seed -> Int
logUniform bits seed = below (2 ^ between (1, bits) seed) (split seed 0)

checksum :: [Int] -> Int
checksum = List.foldl' split 0
