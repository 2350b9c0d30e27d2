-- | A fingerprint for each top-level definition, and the home names that it mentions.
module Definitions (definitionTable, namesMentioned) where

import Control.Monad (forM, when)
import Data.IORef
import Data.List (mapAccumL)
import qualified Data.Map.Strict as Map

import BinFingerprint
import CoreSyn
import FastString (fsLit)
import Fingerprint
import HscTypes
import Id
import IdInfo (vanillaIdInfo)
import IfaceSyn
import Name
import NameSet
import ToIface (toIfaceExpr)
import Var (isCoVar)
import VarEnv
import VarSet

import CoreFile (freeIds)
import Session

-- | A line for each name: its key, its fingerprint, and the keys that it mentions.
-- Types and constructors have no Core; their fingerprint is that of their declaration.
definitionTable :: ModIface -> CgGuts -> IO String
definitionTable iface guts = do
  bodies <- forM (filter (isExternal . fst) pairs) $ \(binder, rhs) ->
    (,) (getOccName binder) <$> hashAndNames (anonymous (withInternals rhs))
  let declared =
        [(occ, (hash, [])) | (occ, hash) <- concatMap (uncurry ifaceDeclFingerprints) (mi_decls iface)]
      both (body, names) (declaration, _) = (fingerprintFingerprints [body, declaration], names)
      table = Map.unionWith both (Map.fromList bodies) (Map.fromList declared)
  pure $ unlines
    [ unwords (nameKey (cg_module guts) occ : take 16 (show hash) : names)
    | (occ, (hash, names)) <- Map.toList table ]
  where
    pairs = flattenBinds (cg_binds guts)
    isExternal = isExternalName . idName
    -- Tidying numbers internal binders across the module, so an edit elsewhere renames them.
    -- Each therefore counts as a local of the definitions that use it.
    internals = mkVarEnv (filter (not . isExternal . fst) pairs)
    withInternals rhs = mkLets [Rec used | let used = gather emptyVarSet (freeIds rhs), not (null used)] rhs
    gather _ [] = []
    gather done (v : rest) = case lookupVarEnv internals v of
      Just rhs | not (v `elemVarSet` done) -> (v, rhs) : gather (extendVarSet done v) (freeIds rhs ++ rest)
      _ -> gather done rest

namesMentioned :: CoreExpr -> IO [String]
namesMentioned = fmap snd . hashAndNames

-- | The serializer meets every name, those of types too, so it doubles as their collector.
hashAndNames :: CoreExpr -> IO (Fingerprint, [String])
hashAndNames expr = do
  seen <- newIORef emptyNameSet
  let note handle name = do
        when (isHome name) (modifyIORef' seen (`extendNameSet` name))
        putNameLiterally handle name
  hash <- computeFingerprint note (toIfaceExpr expr)
  names <- nameSetElemsStable <$> readIORef seen
  pure (hash, [nameKey (nameModule name) (nameOccName name) | name <- names])

-- | Name every bound term variable after its depth. The result is fit only for hashing.
anonymous :: CoreExpr -> CoreExpr
anonymous = go (0 :: Int, emptyVarEnv)
  where
    bind scope@(depth, renamed) v
      | isId v, not (isCoVar v) = ((depth + 1, extendVarEnv renamed v fresh), fresh)
      | otherwise = (scope, v)
      where
        name = mkSystemVarName (idUnique v) (fsLit (show depth))
        fresh = mkLocalIdWithInfo name (idType v) vanillaIdInfo
    go scope expr = case expr of
      Var v -> Var (lookupWithDefaultVarEnv (snd scope) v v)
      App f x -> App (go scope f) (go scope x)
      Lam v body -> let (inner, v') = bind scope v in Lam v' (go inner body)
      Let group body ->
        let (inner, vs) = mapAccumL bind scope (bindersOf group)
        in Let (Rec (zip vs (map (go inner) (rhssOfBind group)))) (go inner body)
      Case scrutinee v ty alts ->
        let (inner, v') = bind scope v in Case (go scope scrutinee) v' ty (map (alternative inner) alts)
      Cast body coercion -> Cast (go scope body) coercion
      Tick _ body -> go scope body
      _ -> expr
    alternative scope (con, vs, body) =
      let (inner, vs') = mapAccumL bind scope vs in (con, vs', go inner body)
