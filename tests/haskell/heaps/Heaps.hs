{-# LANGUAGE CPP #-}
{-# LANGUAGE MagicHash #-}
{-# LANGUAGE UnboxedTuples #-}

-- | Fills its heap with every kind of closure, and collects after each addition.
module Main (main) where

import Control.Concurrent
import Control.Concurrent.STM
import Control.Exception
import Control.Monad
import Data.Array.IO
import qualified Data.ByteString.Char8 as Bytes
import Data.IORef
import qualified Data.Map as Map
import Debug.Trace (traceMarkerIO)
import Foreign.Marshal.Alloc (mallocBytes)
import Foreign.Marshal.Utils (fillBytes)
import Foreign.StablePtr
import GHC.Compact
import System.Environment
import System.IO
import System.Mem
import System.Mem.Weak
import System.Posix.Process
#if __GLASGOW_HASKELL__ >= 906
import GHC.Exts
import GHC.IO (IO (..), unIO)
#endif

-- | Each step doubles the heap, so that its collection is one that gets a snapshot.
steps :: [Int -> IO ()]
steps = [thunks, cells, pinned, weak, threads, suspended, continuation, region]

keep :: a -> IO ()
keep = void . newStablePtr

thunks, cells, pinned, weak, threads, suspended, continuation, region :: Int -> IO ()
thunks size = keep $! Map.fromListWith (+) [(n `mod` 100, n * size) | n <- [1 .. size]]
cells size = do
  table <- newArray (0, size `div` 4) Nothing :: IO (IOArray Int (Maybe (IORef (Int -> Int))))
  forM_ [0 .. size `div` 4] $ \n -> writeArray table n . Just =<< newIORef (max n)
  keep table
pinned size = do
  strings <- forM [1 .. size] $ \n -> evaluate (Bytes.pack (show n))
  keep =<< mapM evaluate [text | (n, text) <- zip [0 :: Int ..] strings, n `mod` 50 == 0]
weak size = do
  key <- newIORef ()
  value <- evaluate (Map.fromList [(n, ()) | n <- [1 .. size]])
  _ <- mkWeakIORef key (print (Map.size value))
  keep key
  void (mkWeakPtr value Nothing)
threads size = do
  gate <- newEmptyMVar
  flag <- newTVarIO False
  other <- newTVarIO size
  keep (gate, flag)
  replicateM_ (size `div` 100) $ do
    _ <- forkIO (takeMVar gate `finally` print size)
    _ <- forkIO (atomically (modifyTVar other (+ 1) >> readTVar flag >>= check))
    yield
  _ <- forkIO (void (deep size (takeMVar gate)))
  threadDelay 50000
suspended size = do
  let total = foldr (\n rest -> toInteger n + rest) 0 [1 .. size] + toInteger (length (show [size ..]))
  worker <- forkIO (void (evaluate total))
  threadDelay 50000
  killThread worker
  keep total
#if __GLASGOW_HASKELL__ >= 906
continuation size = IO $ \world -> case newPromptTag# world of
  (# next, tag #) ->
    let capture = IO (control0# tag (\rest -> unIO (keep (\() -> IO (rest (unIO (pure ())))))))
     in prompt# tag (unIO (void (deep size capture))) next
#else
continuation = thunks
#endif
region size = keep =<< compact [1 .. size]

deep :: Int -> IO () -> IO Int
deep 0 action = 0 <$ action
deep n action = do
  below <- deep (n - 1) action
  pure $! below + n

fill :: IO ()
fill = forM_ steps $ \step -> do
  step 60000
  performMajorGC
  threadDelay 20000

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  [mode] <- getArgs
  case mode of
    "fills" -> traceMarkerIO "two\nlines" >> fill
    "forks" -> do
      child <- forkProcess (thunks 400000 >> performMajorGC)
      print =<< getProcessStatus True False child
    "idles" -> do
      thunks 20000
      print =<< getProcessID
      void getLine
    "ends" -> (keep =<< forkIO (pure ())) >> yield >> performMajorGC
    "mallocs" -> do
      bytes <- mallocBytes 100000000
      fillBytes bytes 1 100000000
      thunks 100000
      performMajorGC
    _ -> fail mode
  print . filter ((== "LABKIT_HEAP") . take 11) . map fst =<< getEnvironment
