-- | Formats, splits and tallies records one at a time: much allocation, almost nothing live.
module Allocator (run) where

import Data.Char (ord)
import qualified Data.List as List
import qualified Data.Map.Strict as Map
import Mix (mix, pick)

run :: Int -> Int -> IO Int
run records seed = pure $! List.foldl' (\total n -> mix total (tally (record (mix seed n)))) 0 [1 .. records]

record :: Int -> String
record seed = unwords [show (pick 500 (mix seed field)) | field <- [1 .. 24]]

tally :: String -> Int
tally line = Map.foldlWithKey' step 0 (Map.fromListWith (+) [(word, 1) | word <- words line])
  where
    step total word count = List.foldl' mix (mix total count) (map ord word)
