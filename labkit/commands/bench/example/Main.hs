-- | Counts the different digit sums below a bound.
module Main (main) where

import Data.Char (digitToInt)
import qualified Data.Map.Strict as Map

digitSum :: Int -> Int
digitSum = sum . map digitToInt . show

main :: IO ()
main = print (Map.size (Map.fromListWith (+) [(digitSum n, 1 :: Int) | n <- [1 .. 50000]]))
