-- | A fingerprint of what Core computes.
--
-- Locals count by position, and types not at all, since neither is there at run time. What the
-- run time does keep of a type (its constructors' order, fields and strictness) is written
-- wherever a constructor is used.
module SpliceInputs.CoreHash (define, defineAll) where

import Control.Applicative ((<|>))
import Control.Monad (foldM, forM, forM_, unless)
import Data.IORef
import Data.List (elemIndex, partition)
import qualified Data.Map.Strict as Map
import Data.Set (Set)
import qualified Data.Set as Set
import GHC.Builtin.PrimOps (PrimOp (TagToEnumOp))
import GHC.Core.Class (classAllSelIds)
import GHC.Iface.Recomp.Binary (fingerprintBinMem)
import GHC.Plugins hiding ((<>))
import GHC.Utils.Binary
import GHC.Utils.Fingerprint (Fingerprint)

import SpliceInputs.Compat (Sink)
import SpliceInputs.Table

-- | Why a definition that uses this imported or foreign name cannot be known.
type Objection = Var -> Maybe String

data Writer = Writer
  { sink :: Sink
  , objection :: Objection
  , unnamed :: Unnamed
  , examined :: IORef VarSet
  , mentioned :: IORef (Set Key)
  , doubt :: IORef (Maybe String)
  }

-- | A fingerprint, what is mentioned, and any doubt.
data Summary = Summary !Fingerprint !(Set Key) !(Maybe String)

-- | Bindings with no stable name, such as an instance's methods: the position of each in its
-- recursive group, and that group's summary. They count as part of each definition that uses them.
type Unnamed = VarEnv (Int, Summary)

-- | How many locals are in scope, and the position of each.
data Scope = Scope !Int !(VarEnv Int)

define :: Objection -> CoreExpr -> IO Definition
define objects = fmap definition . summarise objects emptyVarEnv

defineAll :: Objection -> CoreProgram -> IO Table
defineAll objects = fmap (Map.fromListWith clash . snd) . foldM step (emptyVarEnv, [])
  where
    clash _ _ = Unknown "shares its name with another definition"
    step (before, rows) group = do
      let (named, others) = partition (isExternalName . idName . fst) (flattenBinds [group])
      known <- withUnnamed before others
      more <- forM named $ \(name, body) -> do
        summary <- summarise objects known body
        let !key = keyName (keyOf (idName name))
        pure (key, definition summary)
      pure (known, more ++ rows)
    withUnnamed before [] = pure before
    withUnnamed before others = do
      summary <- summarise objects before (Let (Rec others) unitExpr)
      pure $! extendVarEnvList before [(name, (place, summary)) | (place, (name, _)) <- zip [0 ..] others]

definition :: Summary -> Definition
definition (Summary hash keys reason) = maybe (Known hash (Set.toList keys)) Unknown reason

summarise :: Objection -> Unnamed -> CoreExpr -> IO Summary
summarise objects bindings body = do
  handle <- openBinMem 512
  writer <- Writer handle objects bindings <$> newIORef emptyVarSet <*> newIORef Set.empty <*> newIORef Nothing
  expression writer noLocals body
  !hash <- fingerprintBinMem handle
  keys <- readIORef (mentioned writer)
  reason <- readIORef (doubt writer)
  pure $! Summary hash keys reason

noLocals :: Scope
noLocals = Scope 0 emptyVarEnv

tag :: Writer -> Char -> IO ()
tag writer = putByte (sink writer) . fromIntegral . fromEnum

write :: (Binary a) => Writer -> a -> IO ()
write = put_ . sink

giveUp :: Writer -> String -> IO ()
giveUp writer reason = modifyIORef' (doubt writer) (<|> Just reason)

expression :: Writer -> Scope -> CoreExpr -> IO ()
expression writer scope expr = case expr of
  Var name -> variable writer scope name
  Lit value -> tag writer 'l' >> literal writer value
  App (Var name) (Type result) | isPrimOpId_maybe name == Just TagToEnumOp -> do
    tag writer 'e'
    let constructors = maybe [] tyConDataCons (tyConAppTyCon_maybe result)
    write writer (length constructors)
    mapM_ (constructor writer) constructors
  App function argument -> tag writer '@' >> within scope function >> within scope argument
  Lam name body -> tag writer '\\' >> within (bind scope name) body
  Let (NonRec name value) body -> do
    tag writer '='
    write writer (isId name && mightBeLiftedType (idType name))
    within scope value
    within (bind scope name) body
  Let (Rec pairs) body -> do
    tag writer 'r' >> write writer (length pairs)
    mapM_ (within (foldl bind scope (map fst pairs))) (body : map snd pairs)
  Case subject name _ branches -> do
    tag writer 'c' >> write writer (length branches)
    within scope subject
    mapM_ (branch writer (bind scope name)) branches
  Cast inner _ -> within scope inner
  Tick _ inner -> within scope inner
  Type _ -> tag writer 't'
  Coercion _ -> tag writer 't'
  where
    within = expression writer

bind :: Scope -> Var -> Scope
bind (Scope depth positions) name = Scope (depth + 1) (extendVarEnv positions name depth)

branch :: Writer -> Scope -> CoreAlt -> IO ()
branch writer scope (Alt matched fields body) = do
  case matched of
    DataAlt name -> constructor writer name
    LitAlt value -> tag writer 'l' >> literal writer value
    DEFAULT -> tag writer '_'
  write writer (length fields)
  expression writer (foldl bind scope fields) body

variable :: Writer -> Scope -> Var -> IO ()
variable writer (Scope _ positions) name
  | Just position <- lookupVarEnv positions name = tag writer 'v' >> write writer position
  | Just (position, Summary hash keys reason) <- lookupVarEnv (unnamed writer) name = do
      tag writer 'u' >> write writer (position, hash)
      modifyIORef' (mentioned writer) (<> keys)
      forM_ reason (giveUp writer)
  | otherwise = examine writer name >> global writer name

examine :: Writer -> Var -> IO ()
examine writer name = do
  seen <- readIORef (examined writer)
  unless (name `elemVarSet` seen) $ do
    writeIORef (examined writer) $! extendVarSet seen name
    forM_ (objection writer name) (giveUp writer)

global :: Writer -> Var -> IO ()
global writer name
  | Just call <- isFCallId_maybe name = tag writer 'f' >> write writer (showSDocUnsafe (ppr call))
  | not (isExternalName (idName name)) = giveUp writer "has a variable that is bound nowhere"
  | Just made <- isDataConId_maybe name = constructor writer made
  | Just owner <- isClassOpId_maybe name = do
      tag writer 'm' >> spell writer (keyOf (idName name))
      write writer (elemIndex name (classAllSelIds owner), length (classAllSelIds owner))
  | otherwise = do
      let key = keyOf (idName name)
      tag writer 'g' >> spell writer key
      unless (isBuiltIn (nameModule (idName name))) $
        modifyIORef' (mentioned writer) (Set.insert key)

spell :: Writer -> Key -> IO ()
spell writer (Key (Place unit home) name) = mapM_ (write writer) [unit, home, name]

constructor :: Writer -> DataCon -> IO ()
constructor writer made = do
  tag writer 'k' >> spell writer (keyOf (dataConName made))
  write writer (dataConTag made, dataConRepArity made)
  write writer (isNewTyCon owner, isLiftedTypeKind (tyConResKind owner))
  write writer (map isBanged (dataConImplBangs made))
  where
    owner = dataConTyCon made

literal :: Writer -> Literal -> IO ()
literal writer value = case value of
  LitLabel {} -> giveUp writer "takes the address of foreign code"
  LitRubbish {} -> tag writer '?'
  _ -> write writer value
