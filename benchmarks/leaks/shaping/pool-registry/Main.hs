module Main (main) where

import qualified Data.IntMap.Strict as IntMap
import qualified Data.List as List
import Pool

data Registry = Registry {pools :: !(IntMap.IntMap Pool), deposits :: !Int}

certify :: Registry -> Int -> Registry
certify registry number = Registry (IntMap.insert number (register number) (pools registry)) (deposits registry + 500)

main :: IO ()
main = do
  let registry = List.foldl' certify (Registry IntMap.empty 0) [1 .. 22000]
  print (deposits registry, sum (fmap pledge (pools registry)))
  print (sum (fmap fingerprint (pools registry)))
