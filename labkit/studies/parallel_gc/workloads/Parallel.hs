-- | One thread per capability, each building indexes of its own, so that both the program
-- and its collector have work to share out. The work is the same at every -N.
module Parallel (run) where

import Control.Concurrent (forkOn, getNumCapabilities, newEmptyMVar, putMVar, takeMVar)
import Control.Monad (forM)
import Data.IORef (IORef, atomicModifyIORef', newIORef)
import qualified Data.List as List
import qualified Data.Map.Strict as Map
import Mix (mix, pick)

run :: Int -> Int -> IO Int
run keys seed = do
  capabilities <- getNumCapabilities
  -- 48 jobs share out evenly among most numbers of cores.
  jobs <- newIORef [mix seed job | job <- [1 .. 48]]
  results <- forM [0 .. capabilities - 1] $ \capability -> do
    result <- newEmptyMVar
    _ <- forkOn capability (work keys jobs 0 >>= putMVar result)
    pure result
  sum <$> mapM takeMVar results

work :: Int -> IORef [Int] -> Int -> IO Int
work keys jobs total = do
  next <- atomicModifyIORef' jobs (\left -> (drop 1 left, take 1 left))
  case next of
    [] -> pure total
    job : _ -> work keys jobs $! total + checksum (index keys job)

index :: Int -> Int -> Map.Map Int [Int]
index keys seed = Map.fromListWith (++) [(pick keys (mix seed n), [n]) | n <- [1 .. keys]]

checksum :: Map.Map Int [Int] -> Int
checksum = Map.foldlWithKey' (\total key places -> List.foldl' mix (mix total key) places) 0
