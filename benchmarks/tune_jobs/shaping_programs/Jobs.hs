-- | Three jobs that use the heap in different ways.
module Main (main) where

import Control.Concurrent (forkIO, newEmptyMVar, putMVar, takeMVar)
import Control.Monad (forM)
import Data.IntMap.Strict qualified as IntMap
import Data.List (group, sort)
import Data.Sequence qualified as Seq
import Data.Set qualified as Set
import System.Environment (getArgs)
import System.Exit (die)

next :: Int -> Int
next seed = seed * 48271 `mod` 2147483647

-- | Shortest paths through a graph that stays live throughout.
routes :: Int -> Int
routes size = go (Set.singleton (0, 0)) IntMap.empty
  where
    graph = IntMap.fromList [(node, edges node) | node <- [0 .. size - 1]]
    edges node = [(r `mod` size, r `mod` 97) | r <- take 4 (drop 2 (iterate next (node + 1)))]
    go frontier settled = case Set.minView frontier of
      Nothing -> sum settled + IntMap.size graph
      Just ((distance, node), rest)
        | node `IntMap.member` settled -> go rest settled
        | otherwise ->
            let reach queue (to, cost) = Set.insert (distance + cost, to) queue
             in go (foldl' reach rest (graph IntMap.! node)) (IntMap.insert node distance settled)

-- | A sliding window of log lines, each of which outlives a small nursery and then dies.
window :: Int -> Int
window count = fst (foldl' step (0, Seq.empty) (take count (iterate next 1)))
  where
    step (!total, recent) seed =
      let line = "GET /item/" ++ show seed ++ " " ++ show (seed `mod` 600)
       in length line `seq` case recent of
            oldest Seq.:<| others
              | Seq.length recent >= 8000 -> (total + length (words oldest), others Seq.|> line)
            _ -> (total, recent Seq.|> line)

-- | Four threads, each of which sorts small batches and keeps nothing.
workers :: Int -> IO Int
workers batches = do
  results <- forM [1 .. 4] $ \worker -> do
    result <- newEmptyMVar
    _ <- forkIO (putMVar result $! sum [distinct (4 * batch + worker) | batch <- [1 .. batches]])
    pure result
  sum <$> mapM takeMVar results
  where
    distinct seed = length (group (sort (map (`mod` 5000) (take 2000 (iterate next seed)))))

main :: IO ()
main = do
  arguments <- getArgs
  case arguments of
    ["routes", size] -> print (routes (read size))
    ["window", count] -> print (window (read count))
    ["workers", batches] -> workers (read batches) >>= print
    _ -> die "Give routes, window or workers, and a size."
