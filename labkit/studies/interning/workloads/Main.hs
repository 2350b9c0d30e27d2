-- | A workload prints a checksum, and asks for a major collection at each of its fixed points.
module Main (main) where

import Data.List (intercalate)
import qualified Graph
import qualified Lexer
import qualified Reach
import qualified Records
import qualified SideEffects
import System.Environment (getArgs)
import System.Exit (die)
import qualified Values

main :: IO ()
main = do
  arguments <- getArgs
  case arguments of
    [name, size, seed, low, high, share]
      | Just run <- lookup name Values.workloads ->
          run (Values.Spread (read low, read high) (read share)) (read size) (read seed) >>= print
    [name, size, seed]
      | Just run <- lookup name programs -> run (read size) (read seed) >>= print
    ["side effects", value] -> SideEffects.rows (read value) >>= printRows
    ["reach", count] -> Reach.rows (read count) >>= printRows
    _ -> die "usage: TYPE SIZE SEED LOW HIGH SHARE | PROGRAM SIZE SEED | 'side effects' N | reach N"
  where
    programs = [("lexer", Lexer.run), ("graph", Graph.run), ("records", Records.run)]
    printRows = mapM_ (putStrLn . intercalate "\t")
