module Ledger (notesOf) where

import qualified Data.DList as DList
import Data.Maybe (mapMaybe)
import Entry (Entry (..), parseEntry)

-- Leaks on purpose: the left fold holds every entry until the last has been read.
notesOf :: String -> [String] -> [String]
notesOf name = DList.toList . foldl add DList.empty . mapMaybe parseEntry
  where
    add :: DList.DList String -> Entry -> DList.DList String
    add notes entry
      | account entry == name = DList.snoc notes (note entry)
      | otherwise = notes
