module Flag (Flag, always, newFlag, raise, both, isRaised) where

import Control.Monad (unless, when)
import Data.IORef
import System.IO.Unsafe (unsafePerformIO)

-- | A truth value that can go from false to true, and tells others when it does.
data Flag = Flag {raised :: IORef Bool, watchers :: IORef [IO ()]}

newFlag :: IO Flag
newFlag = Flag <$> newIORef False <*> newIORef []

always :: Flag
always = unsafePerformIO (Flag <$> newIORef True <*> newIORef [])
{-# NOINLINE always #-}

isRaised :: Flag -> IO Bool
isRaised = readIORef . raised

raise :: Flag -> IO ()
raise flag = do
  done <- isRaised flag
  unless done (writeIORef (raised flag) True >> readIORef (watchers flag) >>= sequence_)

watch :: Flag -> IO () -> IO ()
watch flag action = modifyIORef' (watchers flag) (action :)

both :: Flag -> Flag -> IO Flag
both left right = do
  result <- newFlag
  let update = do
        ready <- (&&) <$> isRaised left <*> isRaised right
        when ready (raise result)
  watch left update >> watch right update >> update
  pure result
