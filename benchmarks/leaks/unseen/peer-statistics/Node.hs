module Node (Node (..), Statistics (..), newNode, handle, readShared) where

import Data.IORef

newtype Shared a = Shared (IORef a)

data Statistics = Statistics {finished :: !Int, bytesIn :: !Int, longest :: !Int} deriving (Show)

data Node = Node {nonce :: IORef Int, statistics :: Shared Statistics}

newNode :: IO Node
newNode = Node <$> newIORef 1 <*> (Shared <$> newIORef (Statistics 0 0 0))

readShared :: Shared a -> IO a
readShared (Shared cell) = readIORef cell

modifyShared :: Shared a -> (a -> a) -> IO ()
modifyShared (Shared cell) change = atomicModifyIORef cell (\old -> (change old, ()))

account :: Int -> Statistics -> Statistics
account size old = Statistics (finished old + 1) (bytesIn old + size) (max size (longest old))

handle :: Node -> String -> IO ()
handle node message = do
  let !size = length message
  modifyIORef' (nonce node) (\n -> (n * 31 + size) `mod` 1000003)
  modifyShared (statistics node) (account size)
