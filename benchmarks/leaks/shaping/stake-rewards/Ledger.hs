module Ledger (Ledger (..), Account (..), genesis, collect, closeEpoch) where

import qualified Data.Map.Strict as Map

data Account = Account {stake :: !Int, rewards :: !Int}

data Ledger = Ledger
  { epoch :: !Int
  , fees :: !Int
  , accounts :: !(Map.Map Int Account)
  }

genesis :: Int -> Ledger
genesis count = Ledger 0 0 (Map.fromList [(key, Account (1000 + key * 37 `mod` 900) 0) | key <- [1 .. count]])

collect :: Ledger -> String -> Ledger
collect ledger transaction = ledger {fees = fees ledger + 15 + 2 * length transaction}

closeEpoch :: Ledger -> Ledger
closeEpoch ledger =
  Ledger
    { epoch = epoch ledger + 1
    , fees = 0
    , accounts = pay <$> accounts ledger
    }
  where
    pay account = account {rewards = rewards account + stake account * fees ledger `div` 100000}
