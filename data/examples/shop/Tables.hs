-- | Splice helpers, which work out a table of all items while compiling.
module Tables (items, priceTable, weightTable) where

import Catalog (basePrice, weight)
import Language.Haskell.TH.Syntax (Exp, Q, lift)

items :: Int
items = 500

priceTable :: Q Exp
priceTable = lift [(item, basePrice item) | item <- [0 .. items - 1]]

weightTable :: Q Exp
weightTable = lift [(item, weight item) | item <- [0 .. items - 1]]
