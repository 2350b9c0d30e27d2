module Main (main) where

import Control.Monad (forM_)
import qualified Data.Map.Strict as Map
import qualified Data.Set as Set
import Session

keystroke :: Int -> Ide ()
keystroke n = reload ("src/Part" ++ show (n `mod` 12) ++ ".hs") n [(n + k * 31) `mod` 50021 | k <- [1 .. 700]]

main :: IO ()
main = do
  session <- runIde (mapM_ keystroke [1 .. 2400])
  print (diagnostics session)
  forM_ (Map.toList (modules session)) $ \(path, checked) ->
    print (path, version checked, Set.size (symbols checked))
