-- | From a type-checked module to its interface, with or without the optimiser.
module SpliceInputs.Finish (finish, isFinishing) where

import Control.Exception (throwIO, try)
import Control.Monad (unless, when)
import Data.IORef
import Data.Maybe (isJust)
import GHC.Driver.Backend (backendGeneratesCode)
import GHC.Driver.Main (hscMaybeWriteIface)
import GHC.Plugins hiding (try)
import GHC.Tc.Types (FrontendResult (..), TcGblEnv)
import GHC.Types.Error (MessageClass (MCDiagnostic))
import GHC.Types.SourceFile (HscSource (HsSrcFile))
import GHC.Unit.Module.Deps (Usage)
import GHC.Unit.Module.Status (HscBackendAction (..))
import GHC.Utils.Logger (pushLogHook)

import SpliceInputs.Compat (addUsages, staticPlugin)
import SpliceInputs.Explain (explain)
import SpliceInputs.Keep
import SpliceInputs.Producer (definitionsOf, withTable, writtenDefinitions)
import SpliceInputs.Recipe (Recipe)
import SpliceInputs.Session (collect, inputs)
import SpliceInputs.Table (Table, tableField)

-- | GHC's own step: to desugar, show the warnings, and optimise.
type Step = HscEnv -> IO HscBackendAction

-- | The only way out of that step between the warnings and the optimiser.
newtype SameCode = SameCode Kept

instance Show SameCode where
  show _ = "SpliceInputs: the object file is kept"

instance Exception SameCode

-- | What is known of a module once the optimiser has started. It has no recipe if it cannot be kept.
data Started = Started Table (Maybe Recipe)

finish :: Step -> HscEnv -> ModSummary -> FrontendResult -> IO HscBackendAction
finish step env summary (FrontendTypecheck checked)
  -- An hs-boot file's interface is completed within the step, and would count our pass as a plugin.
  | ms_hsc_src summary /= HsSrcFile = step env
  | otherwise = do
      usages <- concat <$> collect inputs (ms_mod summary)
      if backendGeneratesCode (backend (hsc_dflags env))
        then finishCode step env summary checked usages
        else finishInterface step env summary usages

-- | For -fno-code. GHC would write the interface before it had all its dependencies.
finishInterface :: Step -> HscEnv -> ModSummary -> [Usage] -> IO HscBackendAction
finishInterface step env summary usages = do
  action <- step env {hsc_dflags = gopt_unset (hsc_dflags env) Opt_WriteInterface}
  case action of
    HscUpdate bare -> do
      let iface = addUsages usages bare
      hscMaybeWriteIface (hsc_logger env) (hsc_dflags env) True iface Nothing (ms_location summary)
      pure (HscUpdate iface)
    _ -> pure action

finishCode :: Step -> HscEnv -> ModSummary -> TcGblEnv -> [Usage] -> IO HscBackendAction
finishCode step env summary checked usages = do
  expectCode summary Nothing
  started <- newIORef Nothing
  hasWarned <- newIORef False
  let noteWarning = whenStarted started (writeIORef hasWarned True)
      firstPass guts = writeIORef started . Just =<< startOrKeep env summary checked guts
      completed values = fmap (addUsages usages) . withTable env summary checked values
  result <- try (step (withFirstPass firstPass (onDiagnostic noteWarning env)))
  progress <- readIORef started
  case (result, progress) of
    (Left (SameCode kept), _) -> do
      iface <- keep env summary kept =<< completed (keptTable kept) (keptInterface kept)
      explain env summary (if isBytecode summary then "keeps its bytecode" else "keeps its object file")
      pure (HscUpdate iface)
    (Right action@HscRecomp {hscs_guts = code, hscs_partial_iface = bare}, Just (Started written recipe)) -> do
      values <- definitionsOf summary written (cg_binds code)
      iface <- completed values bare
      -- The optimiser must run again to give its warning again.
      isNoisy <- readIORef hasWarned
      unless isNoisy (expectCode summary recipe)
      pure action {hscs_partial_iface = iface}
    (Right action, _) -> pure action
  where
    whenStarted started act = (`when` act) . isJust =<< readIORef started

startOrKeep :: HscEnv -> ModSummary -> TcGblEnv -> ModGuts -> IO Started
startOrKeep env summary checked guts = do
  decision <- decide env summary checked guts
  case decision of
    Keep kept -> throwIO (SameCode kept)
    Compile reason recipe -> do
      explain env summary $
        (if isBytecode summary then "gets new bytecode: " else "gets a new object file: ") ++ reason
      written <- writtenDefinitions guts
      pure (Started written recipe)

withFirstPass :: (ModGuts -> IO ()) -> HscEnv -> HscEnv
withFirstPass look env = env {hsc_plugins = plugins {staticPlugins = added : staticPlugins plugins}}
  where
    plugins = hsc_plugins env
    added = staticPlugin (PluginWithArgs defaultPlugin {installCoreToDos = install} [tableField])
    install _ passes = pure (CoreDoPluginPass "SpliceInputs" (\guts -> guts <$ liftIO (look guts)) : passes)

-- | GHC can load a plugin twice over, and then one copy's hook calls the other's.
isFinishing :: HscEnv -> Bool
isFinishing = any ((== [tableField]) . paArguments . spPlugin) . staticPlugins . hsc_plugins

onDiagnostic :: IO () -> HscEnv -> HscEnv
onDiagnostic act env = env {hsc_logger = pushLogHook hook (hsc_logger env)}
  where
    hook logged flags kind@MCDiagnostic {} at text' = act >> logged flags kind at text'
    hook logged flags kind at text' = logged flags kind at text'
