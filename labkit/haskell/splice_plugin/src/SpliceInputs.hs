{-# LANGUAGE GADTs #-}

-- | Spares GHC two kinds of needless work.
--
-- It rebuilds a module for its splices only when something that they read has changed, where GHC
-- alone does when any object file below it has. "SpliceInputs.Producer" gives every interface a
-- table of its definitions' fingerprints. "SpliceInputs.Consumer" follows those from each splice,
-- and swaps GHC's dependency on object files for one on small files, which "SpliceInputs.Watch"
-- removes when they stop being true.
--
-- Where a module is rebuilt all the same, "SpliceInputs.Keep" stops after desugaring if the
-- optimiser would be given what it was given last time.
module SpliceInputs (plugin) where

import GHC.Driver.Backend (backendWritesFiles)
import GHC.Driver.Hooks (Hooks (..))
import GHC.Driver.Pipeline.Execute (runPhase)
import GHC.Driver.Pipeline.Phases (PhaseHook (..), TPhase (..))
import GHC.Plugins
import GHC.Types.SourceFile (HscSource (HsSrcFile))
import GHC.Unit.Home.ModInfo (emptyHomeModInfoLinkable)
import GHC.Unit.Module.Status (HscBackendAction (..))
import GHC.Utils.Fingerprint (fingerprintString)
import System.FilePath (dropExtension, takeExtension, (<.>))

import SpliceInputs.Bytecode (keptBytecode, noteBytecode)
import SpliceInputs.Consumer (typecheckWatching)
import SpliceInputs.Finish (finish, isFinishing)
import SpliceInputs.Packages (checkPackagesOnce)
import SpliceInputs.Receipt (objectFile, signReceipt)
import SpliceInputs.Table (tableField)

-- | All its work is in GHC's own pipeline. A language server has another, and so gets none of it.
plugin :: Plugin
plugin =
  defaultPlugin
    { driverPlugin = \_ env -> do
        checkPackagesOnce env
        pure env {hsc_hooks = hooked (hsc_hooks env)}
    , -- Not pure: a module that was built without the plugin has no table, and renewed no file.
      pluginRecompile = \_ -> pure (MaybeRecompile (fingerprintString tableField))
    }

hooked :: Hooks -> Hooks
hooked hooks = hooks {runPhaseHook = Just (PhaseHook phase)}
  where
    inner :: TPhase a -> IO a
    inner = case runPhaseHook hooks of
      Just (PhaseHook other) -> other
      Nothing -> runPhase

    phase :: TPhase a -> IO a
    phase (T_Hsc env summary) =
      typecheckWatching (\env' summary' -> inner (T_Hsc env' summary')) env summary
    phase (T_HscPostTc env summary checked messages _)
      | not (isFinishing env) =
          -- With no old hash, the interface is written even if only its table differs.
          finish (\env' -> inner (T_HscPostTc env' summary checked messages Nothing)) env summary checked
    -- GHC itself never comes here with only an interface, so the code was kept.
    phase (T_HscBackend _ env _ HsSrcFile location (HscUpdate iface)) = do
      let flags = hsc_dflags env
      code <-
        if backendWritesFiles (backend flags)
          then pure emptyHomeModInfoLinkable
          else keptBytecode (mi_module iface)
      pure ([], iface, code, objectFile flags location <.> "kept")
    phase step@(T_HscBackend _ _ _ HsSrcFile _ _) = do
      made@(_, iface, code, _) <- inner step
      made <$ noteBytecode iface code
    phase (T_As _ _ _ _ input) | takeExtension input == ".kept" = pure (dropExtension input)
    phase step@(T_MergeForeign _ _ object _) = inner step <* signReceipt object
    phase other = inner other
