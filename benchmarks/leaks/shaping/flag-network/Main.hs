module Main (main) where

import Control.Monad (foldM, when)
import Flag

-- | Whether a rule of the grammar can match the empty string.
nullable :: Int -> IO Bool
nullable rule = do
  symbol <- newFlag
  whole <- foldM both always [symbol]
  when ('7' `elem` show rule) (raise symbol)
  isRaised whole

tally :: Int -> Int -> IO Int
tally found rule = do
  yes <- nullable rule
  pure $! found + fromEnum yes

main :: IO ()
main = print =<< foldM tally 0 [1 .. 600000]
