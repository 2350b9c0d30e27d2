-- A fixed number of workers, each with a table of its own, which wait for jobs and then end.
module Main (main) where

import Control.Concurrent
import Control.Concurrent.STM
import Control.Monad (forM, forM_, replicateM_)
import qualified Data.IntMap.Strict as IntMap
import qualified Data.List as List

worker :: TBQueue (Maybe Int) -> TVar Int -> Int -> IO ()
worker jobs total number = loop
  where
    !table = IntMap.fromDistinctAscList [(key + number, key * 7919 `mod` 20000) | key <- [0 .. 19999]]
    loop = atomically (readTBQueue jobs) >>= mapM_ (\job -> finish (solve job) >> loop)
    solve job = List.foldl' (\at turn -> table IntMap.! (number + (at + turn) `mod` 20000)) job [1 .. 1000]
    finish !answer = atomically (modifyTVar' total (+ answer)) >> yield

main :: IO ()
main = do
  jobs <- newTBQueueIO 64
  total <- newTVarIO 0
  exits <- forM [1 .. 32] $ \number -> do
    exit <- newEmptyMVar
    _ <- forkFinally (worker jobs total number) (\_ -> putMVar exit ())
    pure exit
  forM_ [1 .. 600] (atomically . writeTBQueue jobs . Just)
  replicateM_ 32 (atomically (writeTBQueue jobs Nothing))
  mapM_ takeMVar exits
  print =<< readTVarIO total
