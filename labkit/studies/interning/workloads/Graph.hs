{-# LANGUAGE BangPatterns #-}

-- | Shortest paths in a random graph with small weights, held as adjacency lists.
module Graph (run) where

import Control.Exception (evaluate)
import qualified Data.IntMap.Strict as IntMap
import qualified Data.List as List
import qualified Data.Set as Set
import Draw
import System.Mem (performMajorGC)

newtype Weight = Weight Word deriving (Eq, Ord)

type Graph = IntMap.IntMap [(Int, Weight)]

run :: Int -> Seed -> IO Int
run size seed = do
  graph <- evaluate (IntMap.fromList [(from, edges (split seed from)) | from <- [0 .. size - 1]])
  performMajorGC
  distances <- evaluate (shortestPaths graph 0)
  performMajorGC
  evaluate (checksum (sum (fmap length graph) : [fromIntegral far | Weight far <- IntMap.elems distances]))
  where
    edges choice = List.foldl' (addEdge choice) [] [1 .. between (2, 10) choice]
    addEdge choice others number =
      let !to = below size (split choice number)
          !weight = Weight (fromIntegral (between (1, 100) (split choice (-number))))
       in (to, weight) : others

shortestPaths :: Graph -> Int -> IntMap.IntMap Weight
shortestPaths graph start = go IntMap.empty (Set.singleton (Weight 0, start))
  where
    go !settled frontier = case Set.minView frontier of
      Nothing -> settled
      Just ((far, vertex), rest)
        | vertex `IntMap.member` settled -> go settled rest
        | otherwise ->
            let onward = filter ((`IntMap.notMember` settled) . fst) (graph IntMap.! vertex)
             in go (IntMap.insert vertex far settled) (List.foldl' (extend far) rest onward)
    extend (Weight far) frontier (to, Weight weight) = Set.insert (Weight (far + weight), to) frontier
