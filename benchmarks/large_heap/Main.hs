-- | Holds about so many MiB in a map of short lists, and collects once they are all there.
module Main (main) where

import Control.Exception (evaluate)
import qualified Data.IntMap.Strict as IntMap
import System.Environment (getArgs)
import System.Mem (performMajorGC)

data Account = Account !Int ![Int]

-- | Its keys are scattered, so that the map's nodes are too.
accounts :: Int -> IntMap.IntMap Account
accounts count = IntMap.fromList [(n * 2654435761 `mod` 4294967296, account n) | n <- [1 .. count]]
  where
    account n = let history = [n, n + 1, n + 2] in sum history `seq` Account n history

main :: IO ()
main = do
  [mebibytes] <- map read <$> getArgs
  table <- evaluate (accounts (mebibytes * 5042))
  performMajorGC
  print (sum [balance + sum history | Account balance history <- IntMap.elems table])
