-- | Forks threads that never end.
module Main (main) where

import Control.Concurrent
import Control.Monad (forM_)

main :: IO ()
main = do
  gate <- newEmptyMVar
  forM_ [1 .. 20000 :: Int] $ \n -> do
    _ <- forkIO (readMVar gate)
    length (show (product [1 .. 30 + toInteger (n `mod` 9)])) `seq` yield
  putMVar gate ()
