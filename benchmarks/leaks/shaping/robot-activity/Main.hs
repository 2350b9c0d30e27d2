module Main (main) where

import Control.Monad (forM_)
import qualified Data.IntMap.Strict as IntMap
import qualified Data.List as List
import Window

data Robot = Robot {name :: !String, position :: !Int, activity :: !Window}

act :: Int -> Robot -> Robot
act tick robot
  | tick `mod` 7 == 0 = robot
  | otherwise = robot {position = (position robot * 5 + tick) `mod` 97, activity = insert tick (activity robot)}

fleet :: IntMap.IntMap Robot
fleet = IntMap.fromList [(n, Robot ("robot" ++ show n) n (emptyWindow 64)) | n <- [0 .. 7]]

main :: IO ()
main = do
  let world = List.foldl' (\robots tick -> IntMap.adjust (act tick) (tick `mod` 8) robots) fleet [1 .. 1500000]
  forM_ world $ \robot ->
    print (name robot, position robot, occupancy (activity robot), latest (activity robot))
