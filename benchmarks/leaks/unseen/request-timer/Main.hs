module Main (main) where

import Control.Monad (forM_)
import Data.IORef
import qualified Data.Map.Strict as Map
import Text.Printf (printf)
import Timer

endpoint :: Int -> String
endpoint request = "/api/v" ++ show (1 + request `mod` 3)

observe :: IORef (Map.Map String Timer) -> Int -> IO ()
observe registry request = modifyIORef' registry (Map.alter (Just . record seconds . maybe fresh id) (endpoint request))
  where
    seconds = fromIntegral (request * 7919 `mod` 1009) / 1000

main :: IO ()
main = do
  registry <- newIORef Map.empty
  forM_ [1 .. 700000] (observe registry)
  timers <- readIORef registry
  forM_ (Map.toList timers) $ \(path, timer) ->
    printf "%s %d %.3f %.3f\n" path (count timer) (slowest timer) (deviation timer)
