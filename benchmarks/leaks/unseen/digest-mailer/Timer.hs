module Timer (Clock, Timer (..), newClock, advance, startTimer) where

import Control.Concurrent
import Control.Monad (forever, when)
import Data.IORef

-- | Timers wait at the gate, which opens once a day.
newtype Clock = Clock {gate :: IORef (MVar ())}

data Timer = Timer {stop :: IO (), isRunning :: IO Bool}

newClock :: IO Clock
newClock = Clock <$> (newIORef =<< newEmptyMVar)

advance :: Clock -> IO ()
advance clock = do
  tomorrow <- newEmptyMVar
  today <- atomicModifyIORef' (gate clock) (\old -> (tomorrow, old))
  putMVar today ()

startTimer :: Clock -> IO () -> IO Timer
startTimer clock action = do
  running <- newIORef True
  _ <- forkIO . forever $ do
    readMVar =<< readIORef (gate clock)
    enabled <- readIORef running
    when enabled action
  pure Timer {stop = writeIORef running False, isRunning = readIORef running}
