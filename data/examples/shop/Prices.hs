{-# LANGUAGE TemplateHaskell #-}

module Prices (price) where

import qualified Data.IntMap as IntMap
import Tables (priceTable)

prices :: IntMap.IntMap Int
prices = IntMap.fromList $(priceTable)

price :: Int -> Int
price item = prices IntMap.! item
