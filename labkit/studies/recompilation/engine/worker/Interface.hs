-- | Making, loading and checking interfaces.
module Interface (makeInterface, interfaceFacts, loadInterface, recompilationCheck) where

import Control.Exception (evaluate)
import Data.IORef
import System.IO (fixIO)

import Avail (avail)
import BinFingerprint (computeFingerprint, putNameLiterally)
import Finder (addHomeModuleToFinder)
import HscTypes
import LoadIface (readIface)
import Maybes (MaybeErr (..))
import MkIface
import HscMain (makeSimpleDetails)
import Module
import NameSet (nameSetElemsStable)
import Outputable (showSDoc)
import TcIface (typecheckIface)
import TcRnMonad

import Protocol
import Session

-- | It comes from the typechecker alone, so it is the same whether or not Core is made.
makeInterface :: HscEnv -> TcGblEnv -> IO ModIface
makeInterface env checked = do
  -- A quote can mention an unexported name, whose declaration must then be in the interface.
  quoted <- nameSetElemsStable <$> readIORef (tcg_keep checked)
  details <- makeSimpleDetails env checked {tcg_exports = tcg_exports checked ++ map avail quoted}
  safety <- finalSafeMode (hsc_dflags env) checked
  mkIfaceTc env safety details {md_exports = tcg_exports checked} checked

-- | A fingerprint of what importers can see, and the modules and files that this one used.
interfaceFacts :: ModIface -> IO [(String, Json)]
interfaceFacts iface = do
  visible <- computeFingerprint putNameLiterally
    (mi_mod_hash (mi_final_exts iface), dep_mods (mi_deps iface), mi_anns iface, mi_complete_sigs iface)
  pure
    [ ("interface", Text (show visible))
    , ("used_modules", List [moduleJson name | UsageHomeModule {usg_mod_name = name} <- mi_usages iface])
    , ("used_files", List [Text path | UsageFile {usg_file_path = path} <- mi_usages iface]) ]

-- | Fresh interfaces are read back from disk too: importers of in-memory details get other
-- Core than after a restart.
loadInterface :: Session -> ModuleName -> FilePath -> IO ()
loadInterface session name path = do
  let env = baseEnv session
  this <- addHomeModuleToFinder env name (location "unused.hs")
  found <- initIfaceLoad env (readIface this path)
  iface <- case found of
    Failed why -> fail (showSDoc (hsc_dflags env) why)
    Succeeded iface -> pure iface
  home <- readIORef (homeModules session)
  let with table details = addToHpt table name (HomeModInfo iface details Nothing)
      below = restrict home (modulesBelow iface)
  -- Details are lazy and hold on to the table they were given. A replacement sees only what is
  -- below it, or each version would keep all earlier ones alive.
  seen <- evaluate (maybe home (const below) (lookupHpt home name))
  -- Declarations refer to one another through the table, hence the knot.
  details <- fixIO $ \own -> initIfaceLoad env {hsc_HPT = with seen own} (typecheckIface iface)
  writeIORef (homeModules session) $! with home details

-- | GHC's reason to compile a loaded module again, if any. It looks at neither source nor splices.
recompilationCheck :: Session -> ModSummary -> IO (Maybe String)
recompilationCheck session summary = do
  old <- fmap hm_iface . (`homeInfo` ms_mod_name summary) =<< currentEnv session
  env <- envFor session summary
  (verdict, _) <- checkOldIface env summary SourceUnmodified (Just old)
  pure $ case verdict of
    UpToDate -> Nothing
    MustCompile -> Just "must compile"
    RecompBecause why -> Just why
