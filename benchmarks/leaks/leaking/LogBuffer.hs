-- After input-output-hk/iohk-monitoring-framework pull request 502: a buffer of the latest
-- message of each kind, behind an MVar that does not force it.
module Main (main) where

import Control.Concurrent.MVar
import Control.Monad (forM_)
import qualified Data.Map.Strict as Map

remember :: MVar (Map.Map Int String) -> Int -> String -> IO ()
remember buffer kind message = modifyMVar_ buffer (pure . Map.insert kind message) -- guilty

main :: IO ()
main = do
  buffer <- newMVar Map.empty
  forM_ [1 .. 2500000] $ \n -> remember buffer (n `mod` 20) ("request " ++ show n)
  print . length . concat =<< readMVar buffer
