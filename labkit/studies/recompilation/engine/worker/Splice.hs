-- | Bytecode, and what happens when the typechecker wants to run a splice.
module Splice (Splices (..), newSplices, addBytecode, dropBytecode, keepLinked, spliceHook) where

import Control.Exception (evaluate)
import Control.Monad (forM)
import Data.IORef
import Data.Map.Strict (Map)
import qualified Data.Map.Strict as Map
import Data.Maybe (mapMaybe)
import qualified Data.Set as Set
import Data.Time.Clock (getCurrentTime)
import Unsafe.Coerce (unsafeCoerce)

import CoreSyn (CoreExpr)
import CoreUtils (exprType)
import GHCi (mkFinalizedHValue, wormhole)
import GHCi.RemoteTypes (ForeignHValue, mkRemoteRef)
import HscMain (hscCompileCoreExpr', hscInteractive)
import HscTypes
import Linker (unload)
import Module
import SrcLoc (SrcSpan)
import THNames (qTyConName)
import TyCon (tyConName)
import Type (tyConAppTyCon_maybe)

import CoreFile (modulesCalled)
import Definitions (namesMentioned)
import Inspection
import Session

data Splices = Splices
  { bytecode :: IORef (Map ModuleName Linkable)
  , inspections :: IORef (Maybe [Inspection]) -- ^ Nothing: nobody wants to know
  }

newSplices :: IO Splices
newSplices = Splices <$> newIORef Map.empty <*> newIORef Nothing

addBytecode :: Splices -> HscEnv -> CgGuts -> IO ()
addBytecode splices env guts = do
  (_, code, statics) <- hscInteractive env guts (location "unused.hs")
  now <- getCurrentTime
  -- Left lazy, these two would keep the whole Core alive.
  this <- evaluate (cg_module guts)
  linkable <- LM now this . pure . BCOs code <$> evaluate statics
  modifyIORef' (bytecode splices) (Map.insert (moduleName this) linkable)

dropBytecode :: Splices -> ModuleName -> IO ()
dropBytecode splices = modifyIORef' (bytecode splices) . Map.delete

-- | Take all other modules out of the linker. Their bytecode stays, and can be linked again.
keepLinked :: Splices -> HscEnv -> [ModuleName] -> IO ()
keepLinked splices env names = do
  available <- readIORef (bytecode splices)
  unload env (mapMaybe (`Map.lookup` available) names)

-- | The first argument is told the modules that the splice calls, and answers with those to link.
spliceHook
  :: ([ModuleName] -> IO [ModuleName]) -> Splices -> HscEnv -> SrcSpan -> CoreExpr -> IO ForeignHValue
spliceHook prepare splices env at expr = do
  needed <- prepare (modulesCalled [expr])
  available <- readIORef (bytecode splices)
  infos <- forM needed (homeInfo env)
  -- The linker demands code for everything in dep_mods, which is all transitive imports.
  -- In this throwaway table the list says what is really needed.
  let packages = Set.toList (Set.fromList (concatMap (dep_pkgs . mi_deps . hm_iface) infos))
      modules = [(name, False) | name <- needed]
      narrow iface = iface {mi_deps = (mi_deps iface) {dep_mods = modules, dep_pkgs = packages}}
      linkable name info =
        (name, info {hm_iface = narrow (hm_iface info), hm_linkable = Map.lookup name available})
      home = addListToHpt (hsc_HPT env) (zipWith linkable needed infos)
  value <- hscCompileCoreExpr' env {hsc_HPT = home} at expr
  maybe (pure value) (const (watch splices env expr value)) =<< readIORef (inspections splices)

watch :: Splices -> HscEnv -> CoreExpr -> ForeignHValue -> IO ForeignHValue
watch splices env expr value = do
  mapM_ (tell . Declaration) =<< namesMentioned expr
  -- Annotations come through the same hook, and are no Q actions.
  if fmap tyConName (tyConAppTyCon_maybe (exprType expr)) /= Just qTyConName then pure value else do
    action <- wormhole (hsc_dflags env) value
    mkFinalizedHValue env =<< mkRemoteRef (unsafeCoerce (inspected tell (unsafeCoerce action)))
  where tell inspection = modifyIORef' (inspections splices) (fmap (inspection :))
