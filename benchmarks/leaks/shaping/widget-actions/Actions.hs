module Actions (Actions, Handle, newActions, onClick, click) where

import Data.IORef
import qualified Data.IntMap.Strict as IntMap

newtype Handle = Handle Int

data Actions = Actions {nextId :: IORef Int, callbacks :: IORef (IntMap.IntMap (IO ()))}

newActions :: IO Actions
newActions = Actions <$> newIORef 0 <*> newIORef IntMap.empty

onClick :: Actions -> IO () -> IO Handle
onClick actions callback = do
  key <- atomicModifyIORef' (nextId actions) (\n -> (n + 1, n))
  modifyIORef' (callbacks actions) (IntMap.insert key callback)
  pure (Handle key)

click :: Actions -> Handle -> IO ()
click actions (Handle key) = sequence_ . IntMap.lookup key =<< readIORef (callbacks actions)
