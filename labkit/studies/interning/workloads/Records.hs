-- | Customers in a Map, as records with ordinary lazy fields, updated by a stream of orders.
module Records (run) where

import Control.DeepSeq (NFData (..), force)
import Control.Exception (evaluate)
import Data.Int (Int64)
import qualified Data.List as List
import qualified Data.Map.Strict as Map
import Data.Word (Word16, Word32, Word8)
import Draw
import System.Mem (performMajorGC)

data Plan = Trial !Int | Paid !Int | Closed -- days left; seats

data Customer = Customer
  { age :: Word8
  , country :: Word16
  , postcode :: Word32
  , orders :: Word
  , spentCents :: Int64
  , plan :: Plan
  }

instance NFData Customer where
  rnf = rnf . fields

fields :: Customer -> [Int]
fields (Customer a b c d e f) =
  [fromIntegral a, fromIntegral b, fromIntegral c, fromIntegral d, fromIntegral e, level f]
  where
    level (Trial days) = negate days
    level (Paid seats) = seats
    level Closed = 0

run :: Int -> Seed -> IO Int
run size seed = do
  customers <- evaluate (Map.fromList [(key, customer (split seed key)) | key <- [1 .. size]])
  performMajorGC
  updated <- evaluate (List.foldl' order customers (map (split (seed + 1)) [1 .. size]))
  performMajorGC
  evaluate (checksum (concatMap fields (Map.elems updated)))
  where
    order customers choice = Map.adjust (pay (split choice 1)) (between (1, size) choice) customers
    pay choice old =
      force old {orders = orders old + 1, spentCents = spentCents old + number (100, 20000) choice}

customer :: Seed -> Customer
customer seed =
  force
    Customer
      { age = number (18, 90) (part 1)
      , country = number (1, 900) (part 2)
      , postcode = number (10000, 99999) (part 3)
      , orders = 0
      , spentCents = 0
      , plan = case below 3 (part 4) of
          0 -> Trial (between (1, 30) (part 5))
          1 -> Paid (1 + logUniform 10 (part 5))
          _ -> Closed
      }
  where
    part = split seed

number :: Num a => (Int, Int) -> Seed -> a
number bounds = fromIntegral . between bounds
