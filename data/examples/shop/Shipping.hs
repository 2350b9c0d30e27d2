{-# LANGUAGE TemplateHaskell #-}

module Shipping (postage) where

import qualified Data.IntMap as IntMap
import Tables (weightTable)

weights :: IntMap.IntMap Int
weights = IntMap.fromList $(weightTable)

postage :: Int -> Int
postage item = 100 + weights IntMap.! item `div` 10
