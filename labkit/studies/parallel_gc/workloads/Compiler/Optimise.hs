-- | Beta reduction, constant and copy propagation, constant folding, and removal of dead bindings.
module Compiler.Optimise (optimiseProgram) where

import Compiler.Syntax
import Control.DeepSeq (force)
import qualified Data.List as List
import qualified Data.Map.Strict as Map
import qualified Data.Set as Set

-- | Three passes over the whole program, since one simplification exposes the next.
optimiseProgram :: [Definition] -> [Definition]
optimiseProgram program = List.foldl' (\current _ -> force (map pass current)) program [1 :: Int .. 3]
  where
    pass (Definition name body) = Definition name (simplify Map.empty body)

-- | Substitution cannot capture, because the source shadows no binder.
simplify :: Map.Map Name Expr -> Expr -> Expr
simplify known expr = case expr of
  Number _ -> expr
  Variable name -> Map.findWithDefault expr name known
  Lambda name body -> Lambda name (again body)
  Apply (Lambda name body) argument -> again (Let name argument body)
  Apply function argument -> Apply (again function) (again argument)
  Let name bound body -> case again bound of
    constant@(Number _) -> simplify (Map.insert name constant known) body
    copy@(Variable _) -> simplify (Map.insert name copy known) body
    kept -> let rest = again body in if name `Set.member` free rest then Let name kept rest else rest
  IfLess left right yes no -> case (again left, again right) of
    (Number m, Number n) -> again (if m < n then yes else no)
    (a, b) -> IfLess a b (again yes) (again no)
  Binary operator left right -> folded operator (again left) (again right)
  where
    again = simplify known

folded :: Operator -> Expr -> Expr -> Expr
folded Add (Number m) (Number n) = Number (m + n)
folded Subtract (Number m) (Number n) = Number (m - n)
folded Multiply (Number m) (Number n) = Number (m * n)
folded Add (Number 0) right = right
folded Add left (Number 0) = left
folded Subtract left (Number 0) = left
folded Multiply (Number 1) right = right
folded Multiply left (Number 1) = left
folded operator left right = Binary operator left right

free :: Expr -> Set.Set Name
free expr = case expr of
  Number _ -> Set.empty
  Variable name -> Set.singleton name
  Lambda name body -> Set.delete name (free body)
  Apply function argument -> free function <> free argument
  Let name bound body -> free bound <> Set.delete name (free body)
  IfLess left right yes no -> foldMap free [left, right, yes, no]
  Binary _ left right -> free left <> free right
