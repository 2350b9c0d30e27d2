-- | A program with a mode for each behaviour that the readers and the tuner have to handle.
module Main (main) where

import Control.Concurrent (threadDelay)
import Control.Exception (evaluate)
import Control.Monad (foldM, forM_, when)
import Data.Word (Word32)
import Debug.Trace (traceMarkerIO)
import GHC.Clock (getMonotonicTimeNSec)
import GHC.RTS.Flags (GCFlags (..), getGCFlags)
import System.Environment (getArgs)
import System.Exit (die)
import System.Mem (performMajorGC)

-- | Makes garbage, and keeps none of it.
churn :: Int -> Int
churn count = sum (map (length . show) [1 .. count])

-- | Keeps a list, and allocates a while longer.
keep :: Int -> Int
keep count = let kept = reverse [1 .. count] in length kept + churn count + sum kept

nurseryBlocks :: IO Word32
nurseryBlocks = minAllocAreaSize <$> getGCFlags

main :: IO ()
main = do
  arguments <- getArgs
  traceMarkerIO "begin \955"
  case arguments of
    ["churn", count] -> print (churn (read count))
    ["keep", count] -> print (keep (read count))
    ["leak"] -> foldM leak [] [1 .. 12] >>= print . sum . map sum
    ["idle"] -> forM_ [1 .. 4] $ \count -> print (churn count) >> threadDelay 450000
    ["stdin"] -> getLine >>= print . keep . read
    ["clock"] -> getMonotonicTimeNSec >>= print
    ["once", path] -> do
      done <- readFile path
      when (null done) (print (keep 100000) >> writeFile path "done")
    ["fragile"] -> do
      _ <- evaluate (keep 100000)
      blocks <- nurseryBlocks
      when (blocks == 4096) (putStrLn "another answer")
      when (blocks == 16384) (die "cannot run like this")
      when (blocks == 256) (threadDelay 600000000)
    _ -> die "unknown mode"
  where
    leak :: [[Int]] -> Int -> IO [[Int]]
    leak kept step = do
      let more = [step .. step + 40000]
      _ <- evaluate (sum more + churn (40000 + step))
      performMajorGC
      pure (more : kept)
