-- | Type inference by unification. A type that a definition leaves open defaults to Int.
module Compiler.Infer (inferProgram) where

import Compiler.Syntax
import Control.Monad (foldM, when)
import Control.Monad.Trans.Class (lift)
import Control.Monad.Trans.State.Strict (StateT, evalStateT, gets, modify', state)
import qualified Data.IntMap.Strict as IntMap
import qualified Data.Map.Strict as Map

data Solver = Solver {supply :: !Int, solved :: !(IntMap.IntMap Type)}

type Infer = StateT Solver (Either String)

inferProgram :: [Definition] -> Either String [(Name, Type)]
inferProgram = fmap Map.toList . foldM add Map.empty
  where
    add scope (Definition name body) = do
      found <- evalStateT (infer scope body >>= resolve) (Solver 0 IntMap.empty)
      pure $! Map.insert name (defaulted found) scope
    defaulted (Function from to) = (Function $! defaulted from) $! defaulted to
    defaulted _ = IntType

infer :: Map.Map Name Type -> Expr -> Infer Type
infer scope expr = case expr of
  Number _ -> pure IntType
  Variable name -> maybe (lift (Left ("not in scope: " ++ name))) pure (Map.lookup name scope)
  Lambda name body -> fresh >>= \from -> Function from <$> infer (Map.insert name from scope) body
  Apply function argument -> do
    from <- infer scope argument
    to <- fresh
    to <$ check function (Function from to)
  Let name bound body -> infer scope bound >>= \found -> infer (Map.insert name found scope) body
  IfLess left right yes no -> do
    mapM_ (`check` IntType) [left, right]
    found <- infer scope yes
    found <$ check no found
  Binary _ left right -> IntType <$ mapM_ (`check` IntType) [left, right]
  where
    check part wanted = infer scope part >>= unify wanted

fresh :: Infer Type
fresh = state (\solver -> (Unknown (supply solver), solver {supply = supply solver + 1}))

resolve :: Type -> Infer Type
resolve IntType = pure IntType
resolve (Function from to) = Function <$> resolve from <*> resolve to
resolve unknown@(Unknown n) = gets (IntMap.lookup n . solved) >>= maybe (pure unknown) resolve

unify :: Type -> Type -> Infer ()
unify one other = do
  pair <- (,) <$> resolve one <*> resolve other
  case pair of
    (IntType, IntType) -> pure ()
    (Function a b, Function c d) -> unify a c >> unify b d
    (Unknown m, Unknown n) | m == n -> pure ()
    (Unknown n, found) -> bind n found
    (found, Unknown n) -> bind n found
    _ -> lift (Left ("cannot unify " ++ show pair))
  where
    bind n found = do
      when (occurs n found) (lift (Left "infinite type"))
      modify' (\solver -> solver {solved = IntMap.insert n found (solved solver)})
    occurs n (Function from to) = occurs n from || occurs n to
    occurs n (Unknown m) = n == m
    occurs _ IntType = False
