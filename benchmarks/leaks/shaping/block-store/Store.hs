module Store (Store, Hash (..), Block (..), emptyStore, putBlock, collectBefore, childrenOf, stored) where

import qualified Data.Map.Strict as Map
import qualified Data.Set as Set

data Hash = Hash !Int !Int !Int !Int deriving (Eq, Ord)

data Block = Block {slot :: !Int, hash :: !Hash, parent :: !Hash}

data Store = Store
  { blocks :: !(Map.Map Int Block)
  , successors :: !(Map.Map Hash (Set.Set Hash))
  }

emptyStore :: Store
emptyStore = Store Map.empty Map.empty

putBlock :: Block -> Store -> Store
putBlock block store =
  Store
    (Map.insert (slot block) block (blocks store))
    (Map.insertWith Set.union (parent block) (Set.singleton (hash block)) (successors store))

collectBefore :: Int -> Store -> Store
collectBefore limit store = Store young (Map.foldl' forget (successors store) old)
  where
    (old, young) = Map.spanAntitone (< limit) (blocks store)
    forget index block = Map.adjust (Set.delete (hash block)) (parent block) index

childrenOf :: Hash -> Store -> Set.Set Hash
childrenOf key = Map.findWithDefault Set.empty key . successors

stored :: Store -> Int
stored = Map.size . blocks
