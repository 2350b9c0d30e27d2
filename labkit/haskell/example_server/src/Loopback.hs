-- | Connections on the loopback address, as handles.
module Loopback (Listener, listen, accept, connect) where

import Control.Concurrent (threadWaitRead)
import Foreign.C (CInt (..), throwErrnoIfMinus1, throwErrnoIfMinus1Retry)
import GHC.IO.Handle.FD (fdToHandle)
import System.IO (Handle)
import System.Posix.Types (Fd (..))

foreign import ccall "loopback_listen" listenOn :: CInt -> IO CInt

foreign import ccall "loopback_accept" acceptFrom :: CInt -> IO CInt

foreign import ccall "loopback_connect" connectTo :: CInt -> IO CInt

newtype Listener = Listener CInt

listen :: Int -> IO Listener
listen port = Listener <$> throwErrnoIfMinus1 "listen" (listenOn (fromIntegral port))

-- | Waits in the runtime and not in C, where Ctrl-C could not interrupt it.
accept :: Listener -> IO Handle
accept (Listener fd) = do
  threadWaitRead (Fd fd)
  throwErrnoIfMinus1Retry "accept" (acceptFrom fd) >>= fdToHandle

connect :: Int -> IO Handle
connect port = throwErrnoIfMinus1 "connect" (connectTo (fromIntegral port)) >>= fdToHandle
