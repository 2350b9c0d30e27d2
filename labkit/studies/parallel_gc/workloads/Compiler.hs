-- | A sequential whole-program compiler for a small functional language. As in many real ones,
-- each pass finishes before the next starts, so the program stays live throughout.
module Compiler (run) where

import Compiler.Infer (inferProgram)
import Compiler.Optimise (optimiseProgram)
import Compiler.Parse (parseProgram)
import Compiler.Source (source)
import Compiler.Syntax
import Control.DeepSeq (force)
import Control.Exception (evaluate)
import Data.Char (ord)
import qualified Data.List as List
import Mix (mix)
import System.Exit (die)

run :: Int -> Int -> IO Int
run definitions seed = do
  parsed <- either die (evaluate . force) (parseProgram (source definitions seed))
  types <- either die (evaluate . force) (inferProgram parsed)
  optimised <- evaluate (force (optimiseProgram parsed))
  -- Optimisation must preserve types; checking that is also this compiler's last pass.
  _ <- either die (evaluate . force) (inferProgram optimised)
  pure $! List.foldl' hashText 0 (map show types ++ map show optimised ++ map nameOf parsed)

nameOf :: Definition -> String
nameOf (Definition name _) = name

hashText :: Int -> String -> Int
hashText = List.foldl' (\total letter -> mix total (ord letter))
