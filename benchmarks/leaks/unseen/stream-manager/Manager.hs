module Manager (Manager, Ticket (..), newManager, withStream, shutdown) where

import Control.Concurrent.STM
import Control.Exception (bracket_)
import qualified Data.Map.Strict as Map

data Ticket = Ticket {route :: !Int, deadline :: !Int}

data Manager = Manager {active :: TVar (Map.Map Int Ticket), opened :: TVar Int}

newManager :: IO Manager
newManager = Manager <$> newTVarIO Map.empty <*> newTVarIO 0

alter :: Manager -> (Map.Map Int Ticket -> Map.Map Int Ticket) -> STM ()
alter manager change = do
  streams <- readTVar (active manager)
  writeTVar (active manager) (change streams)

withStream :: Manager -> Int -> Ticket -> IO a -> IO a
withStream manager key ticket = bracket_ enter leave
  where
    enter = atomically (modifyTVar' (opened manager) (+ 1) >> alter manager (Map.insert key ticket))
    leave = atomically (alter manager (Map.delete key))

-- | How many streams there were, and how many had to be cut off.
shutdown :: Manager -> IO (Int, Int)
shutdown manager = atomically ((,) <$> readTVar (opened manager) <*> (Map.size <$> readTVar (active manager)))
