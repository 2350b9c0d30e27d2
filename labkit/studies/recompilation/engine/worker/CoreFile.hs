-- | Core: made from a typechecked module, written to disk, and read back.
module CoreFile
  ( Serialized, tidyCore, serialize, coreHash, writeCore, readCore, lintCore, freeIds, modulesCalled
  ) where

import Control.Exception (evaluate)
import Control.Monad (forM)
import Data.List (partition)
import qualified Data.Set as Set

import Bag (bagToList)
import BinFingerprint
import BinIface (getWithUserData, putWithUserData)
import Binary
import CoreFVs (exprSomeFreeVarsList)
import CoreLint (lintCoreBindings)
import CoreMonad (CoreToDo (CoreTidy))
import CoreSeq (seqBinds)
import CoreSyn
import CoreTidy (tidyExpr)
import FastString
import Fingerprint
import HscMain
import HscTypes
import Id
import IfaceEnv
import IfaceSyn
import Module
import Name
import Outputable (showSDoc, text)
import TcIface
import TcRnMonad
import TidyPgm (tidyProgram)
import ToIface
import VarEnv (emptyTidyEnv)

import Session

-- | The binder is an external name, or the spelling of one that tidying left internal.
data Binding = Binding (Either FastString Name) Int IfaceType IfaceExpr

instance Binary Binding where
  put_ handle (Binding binder arity ty rhs) = put_ handle (binder, arity, ty, rhs)
  get handle = (\(binder, arity, ty, rhs) -> Binding binder arity ty rhs) <$> get handle

-- | Groups of bindings; True marks a recursive one.
type Serialized = [(Bool, [Binding])]

tidyCore :: HscEnv -> ModSummary -> TcGblEnv -> IO CgGuts
tidyCore env summary checked = do
  (guts, _) <- tidyProgram env =<< hscSimplify env [] =<< hscDesugar env summary checked
  -- tidyProgram adds constructor wrappers and method selectors whose variables share one
  -- spelling. Interface syntax goes by spelling, and would silently confuse them.
  let distinct (NonRec binder rhs) | isImplicitId binder = NonRec binder (tidyExpr emptyTidyEnv rhs)
      distinct bind = bind
  pure guts {cg_binds = map distinct (cg_binds guts)}

-- | exprFreeVars would leave out every imported or tidied top-level Id.
freeIds :: CoreExpr -> [Id]
freeIds = exprSomeFreeVarsList isId

-- | The home modules that linking these expressions needs directly.
modulesCalled :: [CoreExpr] -> [ModuleName]
modulesCalled exprs = Set.toList $ Set.fromList
  [moduleName (nameModule name) | expr <- exprs, name <- map idName (freeIds expr), isHome name]

serialize :: CgGuts -> Serialized
serialize = map group . cg_binds
  where
    group (NonRec binder rhs) = (False, [binding (binder, rhs)])
    group (Rec pairs) = (True, map binding pairs)
    binding (v, rhs) = Binding (binderOf (idName v)) (idArity v) (toIfaceType (idType v)) (toIfaceExpr rhs)
    binderOf name = if isExternalName name then Right name else Left (getOccFS name)

coreHash :: Serialized -> IO Fingerprint
coreHash = computeFingerprint putNameLiterally

writeCore :: FilePath -> Serialized -> IO ()
writeCore path groups = do
  handle <- openBinMem 65536
  putWithUserData (const (pure ())) handle groups
  writeBinMem handle path

-- | The module and everything below it must be loaded.
readCore :: HscEnv -> ModuleName -> FilePath -> IO CgGuts
readCore env name path = do
  nameCache <- initIfaceLoad env mkNameCacheUpdater
  groups <- getWithUserData nameCache =<< readBinMem path :: IO Serialized
  info <- homeInfo env name
  let this = mi_module (hm_iface info)
      known = md_types (hm_details info)
      inside e = initIfaceLoad e . initIfaceLcl this (text "Core file") False
      makeId (Binding binder arity ifaceType _) = do
        Type ty <- tcIfaceExpr (IfaceType ifaceType) -- GHC exports no tcIfaceType
        bound <- either (newIfaceName . mkVarOccFS) pure binder
        pure $ case lookupTypeEnv known bound of
          Just (AnId v) | isImplicitId v -> v
          _ -> mkVanillaGlobal bound ty `setIdArity` arity
  ids <- inside env (mapM (mapM makeId . snd) groups)
  -- External binders are found through the home table, which lacks the unexported ones.
  -- Internal binders are found as locals.
  let (externals, internals) = partition (isExternalName . idName) (concat ids)
      details = (hm_details info) {md_types = extendTypeEnvWithIds known externals}
      withAll = env {hsc_HPT = addToHpt (hsc_HPT env) name info {hm_details = details}}
  binds <- inside withAll $ extendIfaceIdEnv internals $
    forM (zip ids groups) $ \(binders, (recursive, bindings)) -> do
      pairs <- zip binders <$> mapM (\(Binding _ _ _ rhs) -> tcIfaceExpr rhs) bindings
      pure (if recursive then [Rec pairs] else map (uncurry NonRec) pairs)
  evaluate (seqBinds (concat binds))
  -- Constructor workers are in no binding: the code generator makes them from cg_tycons.
  pure CgGuts
    { cg_module = this, cg_tycons = typeEnvTyCons known, cg_binds = concat binds, cg_foreign = NoStubs
    , cg_foreign_files = [], cg_dep_pkgs = [], cg_hpc_info = emptyHpcInfo False
    , cg_modBreaks = Nothing, cg_spt_entries = [] }

lintCore :: HscEnv -> CgGuts -> [String]
lintCore env guts = map (showSDoc flags) (bagToList errors)
  where
    flags = hsc_dflags env
    (_, errors) = lintCoreBindings flags CoreTidy [] (cg_binds guts)
