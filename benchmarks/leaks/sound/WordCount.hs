-- A table that grows for the whole run, and is printed at the end.
module Main (main) where

import qualified Data.List as List
import qualified Data.Map.Strict as Map
import qualified Data.Text as Text

corpus :: Int -> [Text.Text]
corpus count = [Text.pack (spell (if even n then n `mod` 500 else n)) | n <- [1 .. count]]
  where
    spell n = 'w' : show n

frequencies :: [Text.Text] -> Map.Map Text.Text Int
frequencies = List.foldl' (\table word -> Map.insertWith (+) word 1 table) Map.empty

main :: IO ()
main = do
  let table = frequencies (corpus 900000)
      byInitial = Map.fromListWith (+) [(Text.take 2 word, n * Text.length word) | (word, n) <- Map.toList table]
  print (Map.size table)
  mapM_ print (Map.toList byInitial)
