-- After aztecs-hs/aztecs issue 22: a component is updated in every frame, and never read.
module Main (main) where

import Control.Monad (foldM)
import qualified Data.IntMap.Strict as IntMap

data Component = Clock Double | Position !Int deriving (Show)

advance :: Int -> Component -> Component
advance frame (Clock seconds) = Clock (seconds + 1 / fromIntegral (59 + frame `mod` 3)) -- guilty
advance _ (Position x) = Position (x + 1)

main :: IO ()
main = print =<< foldM play (IntMap.fromList [(0, Clock 0), (1, Position 0)]) [1 .. 4000000]
  where
    play world frame = pure $! IntMap.map (advance frame) world
