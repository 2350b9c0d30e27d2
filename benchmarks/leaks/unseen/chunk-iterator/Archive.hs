module Archive (Archive (..), Entry (..), Iterator (..), open) where

import Data.Array.Unboxed (UArray, bounds, (!))
import GHC.Stack (HasCallStack)

data Archive = Archive {entries :: !Int, sizes :: !(UArray Int Int)}

data Entry = Entry {offset :: !Int, extent :: !Int}

newtype Iterator = Iterator {next :: IO (Maybe (Entry, Iterator))}

open :: HasCallStack => Archive -> Iterator
open archive
  | entries archive < 0 = error "the archive's header is damaged"
  | otherwise = iteratorAt archive 0 0

iteratorAt :: HasCallStack => Archive -> Int -> Int -> Iterator
iteratorAt archive !index !position = Iterator advance
  where
    size = sizes archive ! (index `mod` (snd (bounds (sizes archive)) + 1))
    advance
      | index >= entries archive = pure Nothing
      | size <= 0 = error ("entry " ++ show index ++ " is empty")
      | otherwise = pure (Just (Entry position size, iteratorAt archive (index + 1) (position + size)))
