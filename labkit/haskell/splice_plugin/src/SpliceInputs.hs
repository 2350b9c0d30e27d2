{-# LANGUAGE GADTs #-}

-- | Rebuilds a module for its splices only when something that they read has changed. GHC alone
-- rebuilds it when any object file below it does.
--
-- "SpliceInputs.Producer" gives every interface a table of its definitions' fingerprints.
-- "SpliceInputs.Consumer" follows those from each splice, and swaps GHC's dependency on object
-- files for one on small files, which "SpliceInputs.Watch" removes when they stop being true.
module SpliceInputs (plugin) where

import GHC.Driver.Hooks (Hooks (..))
import GHC.Driver.Pipeline.Execute (runPhase)
import GHC.Driver.Pipeline.Phases (PhaseHook (..), TPhase (..))
import GHC.Plugins
import GHC.Utils.Fingerprint (fingerprintString)
import System.Environment (lookupEnv)

import SpliceInputs.Consumer (recordInputs, typecheckWatching)
import SpliceInputs.Packages (checkPackagesOnce)
import SpliceInputs.Producer (definitionsPass, withTable)
import SpliceInputs.Table (tableField)

plugin :: Plugin
plugin =
  defaultPlugin
    { driverPlugin = \_ env -> do
        explains <- any (/= "") <$> lookupEnv "SPLICE_INPUTS_EXPLAIN"
        checkPackagesOnce env
        pure env {hsc_hooks = hooked explains (hsc_hooks env)}
    , installCoreToDos = \_ passes -> pure (definitionsPass : passes)
    , -- Not pure: a module that was built without the plugin has no table, and renewed no file.
      pluginRecompile = \_ -> pure (MaybeRecompile (fingerprintString tableField))
    }

hooked :: Bool -> Hooks -> Hooks
hooked explains hooks = hooks {runPhaseHook = Just (PhaseHook phase)}
  where
    inner :: TPhase a -> IO a
    inner = case runPhaseHook hooks of
      Just (PhaseHook other) -> other
      Nothing -> runPhase

    phase :: TPhase a -> IO a
    phase (T_Hsc env summary) =
      typecheckWatching explains (\env' summary' -> inner (T_Hsc env' summary')) env summary
    phase (T_HscPostTc env summary checked messages _) = do
      -- With no old hash, the interface is written even if only its table differs.
      action <- inner (T_HscPostTc env summary checked messages Nothing)
      recordInputs summary =<< withTable env summary checked action
    phase other = inner other
