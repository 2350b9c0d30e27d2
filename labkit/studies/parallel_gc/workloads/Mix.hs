-- | One hash function, for checksums and for repeatable pseudo-random choices.
module Mix (mix, pick) where

import Data.Bits (shiftR, xor)

mix :: Int -> Int -> Int
mix state value = scrambled `xor` (scrambled `shiftR` 29)
  where
    scrambled = (state * 31 + value + 1) * 6364136223846793005

-- | A number from 0 to one less than the bound.
pick :: Int -> Int -> Int
pick bound seed = (seed `shiftR` 16) `mod` bound
