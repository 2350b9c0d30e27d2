module Main (main) where

import qualified Data.IntMap.Strict as IntMap
import qualified Data.List as List
import qualified Data.Text as Text
import Document

data Index = Index {documents :: !(IntMap.IntMap Document), hits :: !Int}

crawl :: Index -> Int -> Index
crawl index n = Index (IntMap.insert n document (documents index)) (hits index + mentions document)
  where
    document = decode (download n)

search :: String -> Index -> [Text.Text]
search wanted = map uri . List.sortOn (negate . mentions) . filter ((== Text.pack wanted) . title) . IntMap.elems . documents

main :: IO ()
main = do
  let index = List.foldl' crawl (Index IntMap.empty 0) [1 .. 3500]
  print (hits index)
  mapM_ (print . take 3 . (`search` index)) ["Topic 7", "Topic 31"]
