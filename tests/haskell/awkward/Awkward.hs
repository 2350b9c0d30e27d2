-- What a sampler could trip over, one mode each. Every mode prints the same in every run.
module Main (main) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import qualified Data.List as List
import Foreign hiding (void)
import Foreign.C
import GHC.Conc
import System.Environment
import System.Exit
import System.IO
import System.Posix

foreign import ccall safe "spin" spinSafely :: CLong -> IO CLong
foreign import ccall unsafe "spin" spinUnsafely :: CLong -> IO CLong
foreign import ccall safe "call_back" callBack :: FunPtr (CLong -> IO CLong) -> CLong -> IO CLong
foreign import ccall "wrapper" callable :: (CLong -> IO CLong) -> IO (FunPtr (CLong -> IO CLong))
foreign import ccall unsafe "usleep" sleepInC :: CUInt -> IO CInt
foreign import ccall unsafe "take_descriptors" takeDescriptors :: CString -> IO ()

digits :: Int -> Int
digits size = sum (map (length . show) [1 .. size])
{-# NOINLINE digits #-}

descend :: Int -> Integer
descend 0 = toInteger (digits 1000)
descend depth = toInteger depth + descend (depth - 1)
{-# NOINLINE descend #-}

together :: [IO a] -> IO [a]
together jobs = mapM takeMVar =<< forM (zip (cycle forks) jobs) start
  where
    forks = forkIO : [forkOS | rtsSupportsBoundThreads]
    start (fork, job) = do
      done <- newEmptyMVar
      done <$ fork (putMVar done =<< job)

inSafeCall, inUnsafeCall :: CLong -> IO ()
inSafeCall size = print =<< spinSafely size
inUnsafeCall size = print =<< spinUnsafely size
{-# NOINLINE inSafeCall #-}
{-# NOINLINE inUnsafeCall #-}

hoard :: Int -> [Maybe Int]
hoard size = [Just $! number | number <- [1 .. size]]
{-# NOINLINE hoard #-}

buffers :: Int -> IO ()
buffers count = replicateM_ count $
  flip withForeignPtr (`poke` True) =<< mallocForeignPtrBytes 100000
{-# NOINLINE buffers #-}

-- Of three words and of nine.
narrow :: IORef (a, a) -> a -> IO ()
narrow place x = writeIORef place (x, x)
{-# NOINLINE narrow #-}

wide :: IORef (a, a, a, a, a, a, a, a) -> a -> IO ()
wide place x = writeIORef place (x, x, x, x, x, x, x, x)
{-# NOINLINE wide #-}

run :: String -> IO ()
run "threads" = print =<< together [evaluate (digits (200000 + each)) | each <- [1 .. 6]]
run "deep" = mapM_ (print . descend) [300000 .. 300002]
run "exceptions" = forM_ [1 .. 30] $ \each -> do
  victim <- forkIO (void (evaluate (digits (maxBound - each))))
  caught <- try (evaluate (descend (5000 + each)) >>= throwIO . ErrorCall . show)
  killThread victim
  print (caught :: Either ErrorCall ())
run "stm" = do
  turn <- newTVarIO (0 :: Int)
  let play me = replicateM_ 200 . atomically $ do
        now <- readTVar turn
        (when (now `mod` 3 /= me) retry `orElse` retry) `catchSTM` \Overflow -> pure ()
        digits (1000 + now) `seq` writeTVar turn (now + 1)
  _ <- together (map play [0, 1, 2])
  print =<< readTVarIO turn
run "foreign" = do
  back <- callable (evaluate . fromIntegral . digits . fromIntegral)
  print =<< together [spinSafely 20000000, spinUnsafely 20000000, callBack back 300]
  print (length (show (product [1 .. 10000 :: Integer])))
run "calls" = void (together [inSafeCall 100000000 >> inUnsafeCall 100000000, churn])
  where
    churn = forM_ [1 .. 100] $ \each -> evaluate (digits (10000 + each))
run "forks" = forM_ [1 .. 3] $ \each -> do
  child <- forkProcess (print (digits (100000 + each)))
  print =<< getProcessStatus True False child
run "hoards" = do
  kept <- newIORef []
  forM_ [1 .. 4] $ \each -> modifyIORef kept (hoard (200000 + each) :) >> tally kept
  where
    tally kept = print . List.foldl' (+) 0 . map length =<< readIORef kept
run "buffers" = buffers 20000
run "tuples" = do
  (one, other) <- (,) <$> newIORef undefined <*> newIORef undefined
  replicateM_ 40000000 (narrow one 'a' >> wide other 'b')
run "digits" = print (digits 20000000)
run "sleeps" = replicateM_ 5 (print =<< sleepInC 100000)
run "descriptors" = withCString "taken" takeDescriptors >> run "threads"
run "environment" = print =<< mapM lookupEnv ["LABKIT_SAMPLES", "LD_PRELOAD"]
run "becomes" = getExecutablePath >>= \self -> executeFile self False ["threads"] Nothing
run "killed" = raiseSignal sigKILL
run "crashes" = poke nullPtr (0 :: Int)
run "fails" = exitFailure
run "endless" = mapM_ (evaluate . digits) [100000 ..]
run "reads" = putStrLn =<< getLine
run other = die other

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  mapM_ run =<< getArgs
