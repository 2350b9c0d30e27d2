-- | The text of a well-typed program, made from a seed. No binder shadows another.
module Compiler.Source (source) where

import Mix (mix, pick)

source :: Int -> Int -> String
source definitions seed = concatMap definition [0 .. definitions - 1]
  where
    definition n = "def f" ++ show n ++ " = \\ x . \\ y . " ++ expression n ["x", "y"] 4 (mix seed n) " ;\n"

-- | An Int-valued expression over the locals in scope and the definitions before this one.
expression :: Int -> [String] -> Int -> Int -> ShowS
expression earlier scope depth seed
  | depth == 0 = leaf
  | otherwise = showParen True $ case pick 8 seed of
      0 -> showString ("let " ++ local ++ " = ") . part 1 . showString " in " . inner
      1 -> showString "if " . part 1 . showString " < " . leaf . showString " then " . part 2 . showString " else " . part 3
      2 -> showParen True (showString ("\\ " ++ local ++ " . ") . inner) . showChar ' ' . part 1
      3 | earlier > 0 -> showChar 'f' . shows (pick earlier (mix seed 5)) . showChar ' ' . part 1 . showChar ' ' . part 2
      4 -> part 1 . showString " * " . part 2
      5 -> part 1 . showString " - " . part 2
      _ -> part 1 . showString " + " . part 2
  where
    part n = expression earlier scope (depth - 1) (mix seed n)
    local = 'v' : show depth
    inner = expression earlier (local : scope) (depth - 1) (mix seed 4)
    leaf
      | pick 2 (mix seed 6) == 0 = shows (pick 10 (mix seed 7))
      | otherwise = showString (scope !! pick (length scope) (mix seed 7))
