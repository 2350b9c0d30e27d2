-- | What a module's code was made from.
module SpliceInputs.Recipe (Recipe, firstChange) where

import Data.Maybe (listToMaybe)

-- | Each input of the optimiser, in words and as a hash.
type Recipe = [(String, String)]

firstChange :: Recipe -> [String] -> Maybe String
firstChange recipe hashes =
  listToMaybe [part ++ " changed" | ((part, now), before) <- zip recipe (hashes ++ repeat ""), now /= before]
