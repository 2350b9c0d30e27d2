module Main (main) where

import Archive
import Data.Array.Unboxed (listArray)
import qualified Data.IntMap.Strict as IntMap

data Survey = Survey {end :: !Int, bySize :: !(IntMap.IntMap Int)}

survey :: Survey -> Iterator -> IO Survey
survey !found iterator = do
  item <- next iterator
  case item of
    Nothing -> pure found
    Just (entry, rest) ->
      survey (Survey (offset entry + extent entry) (IntMap.insertWith (+) (extent entry `div` 100) 1 (bySize found))) rest

main :: IO ()
main = do
  let archive = Archive 2800000 (listArray (0, 999) [1 + n * 7919 `mod` 800 | n <- [0 ..]])
  found <- survey (Survey 0 IntMap.empty) (open archive)
  print (end found, IntMap.toList (bySize found))
