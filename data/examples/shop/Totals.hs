module Totals (Totals (..), record) where

import Prices (price)
import Shipping (postage)

data Totals = Totals {orders :: !Int, takings :: Int}

record :: Totals -> Int -> Totals
record (Totals count cents) item = Totals (count + 1) (cents + price item + postage item)
