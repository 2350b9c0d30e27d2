module Main (main) where

import Ledger (notesOf)
import System.Environment (getArgs)

main :: IO ()
main = do
  [entries] <- map read <$> getArgs
  putStrLn (minimum (notesOf "cash" ["cash," ++ show n | n <- [1 .. entries :: Int]]))
