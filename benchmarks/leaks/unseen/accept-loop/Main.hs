module Main (main) where

import Data.IORef
import qualified Data.Map.Strict as Map
import Server

listen :: Int -> IO Listener
listen limit = do
  arrivals <- newIORef 0
  pure . Listener $ do
    n <- atomicModifyIORef' arrivals (\k -> (k + 1, k))
    pure (if n < limit then Just (Request n ("/room/" ++ show (n `mod` 5))) else Nothing)

chat :: IORef (Map.Map String Int) -> Request -> IO ()
chat rooms request = atomicModifyIORef' rooms (\old -> (Map.insertWith (+) (path request) (peer request `mod` 9) old, ()))

main :: IO ()
main = do
  rooms <- newIORef Map.empty
  listener <- listen 70000
  acceptLoop listener (chat rooms)
  mapM_ print . Map.toList =<< readIORef rooms
