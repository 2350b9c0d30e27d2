module Main (main) where

import qualified Data.List as List
import Store

data Node = Node {store :: !Store, links :: !Int}

hashAt :: Int -> Hash
hashAt n = Hash n (n * 7919) (n * 104729) (n * n)

adopt :: Node -> Int -> Node
adopt node n = Node trimmed (links node + length (childrenOf (hashAt (n - 20)) trimmed))
  where
    grown = putBlock (Block n (hashAt n) (hashAt (n - 1))) (store node)
    trimmed = if n `mod` 200 == 0 then collectBefore (n - 500) grown else grown

main :: IO ()
main = do
  let node = List.foldl' adopt (Node emptyStore 0) [1 .. 650000]
  print (stored (store node), links node)
