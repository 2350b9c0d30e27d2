module Server (Listener (..), Request (..), acceptLoop) where

import Control.Concurrent
import Control.Exception (bracket, finally)

data Request = Request {peer :: !Int, path :: String}

newtype Listener = Listener {accept :: IO (Maybe Request)}

-- | Runs a job beside the body, which is given a way to wait for it.
withWorker :: IO () -> (IO () -> IO a) -> IO a
withWorker job body = do
  finished <- newEmptyMVar
  bracket (forkIO (job `finally` putMVar finished ())) killThread (\_ -> body (takeMVar finished))

acceptLoop :: Listener -> (Request -> IO ()) -> IO ()
acceptLoop listener application = do
  incoming <- accept listener
  case incoming of
    Nothing -> pure ()
    Just request -> withWorker (application request) $ \wait -> do
      wait
      acceptLoop listener application
