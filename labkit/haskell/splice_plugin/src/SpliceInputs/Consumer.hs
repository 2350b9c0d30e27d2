-- | The part of a module with splices: to note what they read, and depend on that alone.
module SpliceInputs.Consumer (recordInputs, typecheckWatching) where

import Control.Monad (forM_, when)
import Data.IORef
import Data.Maybe (fromMaybe, mapMaybe)
import Data.Set (Set)
import qualified Data.Set as Set
import GHC.Driver.Backend (backendWritesFiles)
import GHC.Driver.Hooks (Hooks (..))
import GHC.Driver.Main (hscCompileCoreExpr')
import GHC.Linker.Types (Linkable, LoadedPkgInfo (..), PkgsLoaded)
import GHC.Platform.Ways (Way (WayProf), hasWay)
import GHC.Plugins hiding ((<>))
import GHC.Runtime.Interpreter (mkFinalizedHValue, wormhole)
import GHC.Tc.Types (FrontendResult (..), TcGblEnv (..))
import GHC.Types.Unique.DFM (eltsUDFM, filterUDFM)
import GHC.Types.Unique.DSet (uniqDSetToList)
import GHC.Unit.Module.Status (HscBackendAction (..))
import GHCi.RemoteTypes (ForeignHValue, HValue (..), mkRemoteRef)
import System.IO (hPutStrLn, stderr)

import SpliceInputs.Compat (addUsages, directImports)
import SpliceInputs.CoreHash (define)
import SpliceInputs.Effects (hiddenEffect)
import SpliceInputs.Producer (otherPlugins)
import SpliceInputs.Reach
import SpliceInputs.Session
import SpliceInputs.Spy
import SpliceInputs.Table
import SpliceInputs.Used

-- | Its own code, and what it has asked so far.
data Splice = Splice Definition (IORef (Set Question))

type Compiler = HscEnv -> SrcSpan -> CoreExpr -> IO (ForeignHValue, [Linkable], PkgsLoaded)

typecheckWatching ::
  Bool -> (HscEnv -> ModSummary -> IO (FrontendResult, a)) -> HscEnv -> ModSummary -> IO (FrontendResult, a)
typecheckWatching explains typecheck env summary
  | Just reason <- whyUnwatched env = do
      result@(FrontendTypecheck checked, _) <- typecheck (trusting env) (trustingIn summary)
      hasSplices <- readIORef (tcg_th_splice_used checked)
      when hasSplices (explain [reason])
      pure result
  | otherwise = do
      splices <- newIORef []
      let compile = fromMaybe hscCompileCoreExpr' (hscCompileCoreExprHook (hsc_hooks env))
          hooks = (hsc_hooks env) {hscCompileCoreExprHook = Just (watching splices compile)}
      result@(FrontendTypecheck checked, messages) <-
        typecheck (trusting env) {hsc_hooks = hooks} (trustingIn summary)
      ran <- readIORef splices
      if null ran
        then pure result
        else do
          (used, reasons) <- dependOnInputs env checked ran
          explain reasons
          let uses = tcg_dus checked `plusDU` usesOnly (mkNameSet used)
          pure (FrontendTypecheck checked {tcg_dus = uses}, messages)
  where
    explain reasons = when explains . forM_ (take 1 reasons) $ \reason ->
      hPutStrLn stderr $
        "SpliceInputs: " ++ moduleNameString (ms_mod_name summary) ++ " keeps GHC's own rule: " ++ reason

    -- Any plugin would otherwise stop the module from being inferred Safe.
    trust flags = if otherPlugins env then flags else gopt_set flags Opt_PluginTrustworthy
    trusting each = each {hsc_dflags = trust (hsc_dflags each)}
    trustingIn each = each {ms_hspp_opts = trust (ms_hspp_opts each)}

whyUnwatched :: HscEnv -> Maybe String
whyUnwatched env
  | ghcMode flags /= CompManager = Just "it is not built by --make"
  | ghcLink flags == LinkInMemory = Just "it is loaded into GHCi"
  | not (backendWritesFiles (backend flags)) = Just "no object code is made for it"
  | gopt Opt_ExternalInterpreter flags = Just "its splices run in an external interpreter"
  | ways flags `hasWay` WayProf = Just "a profiled build runs the splices of another build"
  | gopt Opt_Pp flags = Just "nothing tracks what its preprocessor reads"
  | gopt Opt_DeferTypedHoles flags = Just "the warning for a typed hole depends on all that is in scope"
  | otherwise = Nothing
  where
    flags = hsc_dflags env

watching :: IORef [Splice] -> Compiler -> Compiler
watching splices compile env at expr = do
  (value, objects, packages) <- compile env at expr
  code <- define hiddenEffect expr
  questions <- newIORef Set.empty
  modifyIORef' splices (Splice code questions :)
  let note = modifyIORef' questions . Set.insert
  case typeNames (exprType expr) of
    ["AnnotationWrapper"] -> pure (value, objects, packages)
    names | Just spied <- spyingFor (resultOf names) -> do
      HValue splice <- wormhole (hscInterp env) value
      watched <- mkFinalizedHValue (hscInterp env) =<< mkRemoteRef (HValue (spied note splice))
      pure (watched, objects, packages)
    _ -> (value, objects, packages) <$ note (Untracked "is of an unknown type")
  where
    typeNames whole = case splitTyConApp_maybe whole of
      Just (outer, arguments) -> getOccString outer : concatMap (take 1 . typeNames) arguments
      Nothing -> []
    -- Code is a newtype of Q, and TExp one of Exp.
    resultOf ("Code" : _) = "Exp"
    resultOf ["Q", "TExp"] = "Exp"
    resultOf ["Q", result] = result
    resultOf _ = ""

-- | Gives the declarations that were reified or written, and any reasons to keep GHC's dependency
-- on object files. What is known is watched even then, since those files do not cover all of it.
dependOnInputs :: HscEnv -> TcGblEnv -> [Splice] -> IO ([Name], [String])
dependOnInputs env checked splices = do
  questions <- Set.toList . Set.unions <$> sequence [readIORef asked | Splice _ asked <- splices]
  (reified, missing) <- declarationsReified env checked [name | About name <- questions]
  written <- declarationsWritten env checked [name | Wrote name <- questions]
  let called = [key | Splice (Known _ keys) _ <- splices, key <- keys]
      -- GHC would watch the object files of these modules, and of all below them.
      instances = [Key (keyPlace key) instancesName | key <- called]
      imports = filter (not . isBuiltIn) (directImports checked)
      types = [Key (placeOf each) typesName | Instances `elem` questions, each <- imports]
      named = written ++ nameSetElemsStable (allUses (tcg_dus checked))
      neighbours = filter (/= tcg_mod checked) (imports ++ mapMaybe nameModule_maybe named)
      pragmas = Set.fromList [Key (placeOf each) pragmasName | each <- neighbours, isHome env each]
  reach <- reachFrom env (called ++ instances ++ types ++ Set.toList pragmas)
  leave inputs (tcg_mod checked) =<< watchAll env reach
  let reasons =
        ["a splice " ++ reason | Untracked reason <- questions]
          ++ ["a splice " ++ reason | Splice (Unknown reason) _ <- splices]
          ++ ["a splice reifies " ++ show name ++ ", which does not exist" | name <- missing]
          ++ reverse (doubts reach)
  when (null reasons) $
    modifyIORef' (tcg_th_needed_deps checked) (\(_, packages) -> ([], packagesBelow (wholeUnits reach) packages))
  pure (reified ++ written, reasons)

-- | The compiler's own packages, these, and all that they depend on.
packagesBelow :: [UnitId] -> PkgsLoaded -> PkgsLoaded
packagesBelow units packages = filterUDFM ((`Set.member` needed) . loaded_pkg_uid) packages
  where
    named = Set.fromList (wiredInUnitIds ++ units)
    below = [loaded_pkg_trans_deps each | each <- eltsUDFM packages, loaded_pkg_uid each `Set.member` named]
    needed = named <> Set.fromList (concatMap uniqDSetToList below)

recordInputs :: ModSummary -> HscBackendAction -> IO HscBackendAction
recordInputs summary action = do
  usages <- collect inputs (ms_mod summary)
  pure $ case (action, usages) of
    (HscRecomp {hscs_partial_iface = iface}, Just found) -> action {hscs_partial_iface = addUsages found iface}
    _ -> action
