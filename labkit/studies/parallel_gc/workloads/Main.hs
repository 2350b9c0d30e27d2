-- | Usage: PROGRAM WORKLOAD SIZE SEED. Prints a checksum of the work done.
module Main (main) where

import qualified Allocator
import qualified Compiler
import qualified Parallel
import System.Environment (getArgs)
import System.Exit (die)
import Text.Read (readMaybe)

main :: IO ()
main = do
  arguments <- getArgs
  case arguments of
    [name, size, seed]
      | Just workload <- lookup name workloads
      , Just job <- workload <$> readMaybe size <*> readMaybe seed ->
          job >>= print
    _ -> die "usage: PROGRAM compiler|allocator|parallel SIZE SEED"

workloads :: [(String, Int -> Int -> IO Int)]
workloads = [("compiler", Compiler.run), ("allocator", Allocator.run), ("parallel", Parallel.run)]
