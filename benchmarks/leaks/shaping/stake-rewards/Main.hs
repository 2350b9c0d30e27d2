module Main (main) where

import qualified Data.List as List
import Ledger

transactions :: Int -> [String]
transactions number = ["pay " ++ show (number * n) ++ " to " ++ show (n * n) | n <- [1 .. 300]]

runEpoch :: Ledger -> Int -> Ledger
runEpoch ledger number = closeEpoch (List.foldl' collect ledger (transactions number))

main :: IO ()
main = do
  let final = List.foldl' runEpoch (genesis 2500) [1 .. 1100]
  print (epoch final, sum (fmap rewards (accounts final)))
