-- | Writes out all of a module's Core that the optimiser reads, to be hashed. Unlike in
-- "SpliceInputs.CoreHash", types and pragmas count.
--
-- A variable that is not exported counts by its position, since a splice may name it at random.
module SpliceInputs.Desugared (writeCode) where

import Control.Monad (foldM, when)
import Data.Function (on)
import Data.IORef
import Data.List (sortBy)
import GHC.CoreToIface (toIfaceCoercion, toIfaceType)
import GHC.Plugins
import GHC.Types.Tickish (GenTickish (..))
import GHC.Utils.Binary

import SpliceInputs.Compat (Sink)

data Writer = Writer
  { sink :: Sink
  , topLevel :: VarEnv (Id, CoreExpr)
  , -- | How many top-level bindings have been mentioned, and the turn of each.
    numbered :: IORef (Int, VarEnv Int)
  }

-- | How many locals are in scope, the position of each, and names by position for those in types.
data Scope = Scope !Int !(VarEnv Int) !(VarEnv Var)

-- | Each binding is written where it is first mentioned, as their own order varies between builds.
writeCode :: Sink -> ModGuts -> IO ()
writeCode handle guts = do
  writer <- Writer handle (mkVarEnv [(name, pair) | pair@(name, _) <- bindings]) <$> newIORef (0, emptyVarEnv)
  each writer (variable writer outermost) (sortBy (stableNameCmp `on` idName) exported)
  each writer (\one -> write writer (ru_fn one) >> rule writer outermost one) (mg_rules guts)
  where
    bindings = flattenBinds (mg_binds guts)
    exported = filter isExportedId (map fst bindings)

outermost :: Scope
outermost = Scope 0 emptyVarEnv emptyVarEnv

tag :: Writer -> Char -> IO ()
tag writer = putByte (sink writer) . fromIntegral . fromEnum

write :: (Binary a) => Writer -> a -> IO ()
write = put_ . sink

printed :: (Outputable a) => Writer -> a -> IO ()
printed writer = write writer . showSDocUnsafe . ppr

each :: Writer -> (a -> IO ()) -> [a] -> IO ()
each writer act items = write writer (length items) >> mapM_ act items

expression :: Writer -> Scope -> CoreExpr -> IO ()
expression writer scope expr = case expr of
  Var name -> variable writer scope name
  Lit value -> literal writer scope value
  App function argument -> tag writer '@' >> within scope function >> within scope argument
  Lam name body -> tag writer '\\' >> declare writer scope name >>= (`within` body)
  Let (NonRec name value) body -> do
    tag writer '=' >> within scope value
    declare writer scope name >>= (`within` body)
  Let (Rec pairs) body -> do
    let inner = foldl bind scope (map fst pairs)
    tag writer 'r' >> each writer (binding writer inner) pairs
    within inner body
  Case subject name result branches -> do
    tag writer 'c' >> within scope subject >> kindOrType writer scope result
    inner <- declare writer scope name
    each writer (branch writer inner) branches
  Cast inner proof -> tag writer '>' >> within scope inner >> coercion writer scope proof
  Tick Breakpoint {breakpointId = number, breakpointFVs = shown} inner -> do
    tag writer 'b' >> write writer number >> each writer (variable writer scope) shown
    within scope inner
  Tick note inner -> tag writer '!' >> printed writer note >> within scope inner
  Type argument -> tag writer 't' >> kindOrType writer scope argument
  Coercion proof -> tag writer '~' >> coercion writer scope proof
  where
    within = expression writer

branch :: Writer -> Scope -> CoreAlt -> IO ()
branch writer scope (Alt matched fields body) = do
  case matched of
    DataAlt made -> tag writer 'k' >> write writer (dataConName made)
    LitAlt value -> literal writer scope value
    DEFAULT -> tag writer '_'
  under writer scope fields [body]

literal :: Writer -> Scope -> Literal -> IO ()
literal writer scope value = case value of
  LitRubbish {} -> tag writer '?' >> kindOrType writer scope (literalType value)
  _ -> tag writer 'l' >> write writer value

variable :: Writer -> Scope -> Var -> IO ()
variable writer scope@(Scope _ positions _) name
  | Just position <- lookupVarEnv positions name = tag writer 'v' >> write writer position
  | Just pair <- lookupVarEnv (topLevel writer) name = topBinding writer pair
  | isExternalName (idName name) = tag writer 'g' >> write writer (idName name)
  | otherwise = tag writer 'f' >> printed writer name >> kindOrType writer scope (idType name)

topBinding :: Writer -> (Id, CoreExpr) -> IO ()
topBinding writer pair@(name, _) = do
  (total, turns) <- readIORef (numbered writer)
  case lookupVarEnv turns name of
    Just turn -> tag writer 'n' >> write writer turn
    Nothing -> do
      writeIORef (numbered writer) (total + 1, extendVarEnv turns name total)
      tag writer 'd' >> write writer (isExportedId name)
      when (isExportedId name) (write writer (occName name))
      binding writer outermost pair

binding :: Writer -> Scope -> (Var, CoreExpr) -> IO ()
binding writer scope (name, value) = binder writer scope name >> expression writer scope value

under :: Writer -> Scope -> [Var] -> [CoreExpr] -> IO ()
under writer scope names bodies = do
  write writer (length names)
  inner <- foldM (declare writer) scope names
  each writer (expression writer inner) bodies

-- | A binder's own rules can mention it, so it is in scope for them.
declare :: Writer -> Scope -> Var -> IO Scope
declare writer scope name = inner <$ binder writer inner name
  where
    inner = bind scope name

bind :: Scope -> Var -> Scope
bind (Scope depth positions renamed) name
  | isTyCoVar name = Scope (depth + 1) placed (extendVarEnv renamed name byPosition)
  | otherwise = Scope (depth + 1) placed renamed
  where
    placed = extendVarEnv positions name depth
    byPosition = setVarName name (mkInternalName (getUnique name) (mkTyVarOcc ('#' : show depth)) noSrcSpan)

binder :: Writer -> Scope -> Var -> IO ()
binder writer scope name = do
  write writer (isId name)
  kindOrType writer scope (varType name)
  when (isId name) $ do
    case idDetails name of
      VanillaId -> tag writer '-'
      details -> tag writer '+' >> printed writer details
    write writer (idInlinePragma name)
    write writer (idArity name, idOneShotInfo name == OneShotLam, idDmdSig name)
    unfolding writer scope (realIdUnfolding name)
    each writer (rule writer scope) (idCoreRules name)

-- | Any other is made again from the binding.
unfolding :: Writer -> Scope -> Unfolding -> IO ()
unfolding writer scope given = case given of
  DFunUnfolding names made fields -> do
    tag writer 'D' >> write writer (dataConName made)
    under writer scope names fields
  CoreUnfolding {uf_tmpl = template, uf_src = source, uf_guidance = guidance} | isStableUnfolding given -> do
    tag writer 'U' >> printed writer (source, guidance)
    expression writer scope template
  _ -> tag writer '-'

rule :: Writer -> Scope -> CoreRule -> IO ()
rule writer scope given = case given of
  Rule {ru_bndrs = names, ru_args = arguments, ru_rhs = result} -> do
    tag writer 'R' >> write writer (ruleName given, ruleActivation given, isAutoRule given)
    under writer scope names (result : arguments)
  BuiltinRule {} -> tag writer 'B' >> write writer (ruleName given)

kindOrType :: Writer -> Scope -> Type -> IO ()
kindOrType writer scope = write writer . toIfaceType . tidyType (renaming scope)

coercion :: Writer -> Scope -> Coercion -> IO ()
coercion writer scope = write writer . toIfaceCoercion . tidyCo (renaming scope)

renaming :: Scope -> TidyEnv
renaming (Scope _ _ renamed) = (emptyTidyOccEnv, renamed)
