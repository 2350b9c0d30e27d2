-- | The part of a module with splices: to note what they read, and depend on that alone.
module SpliceInputs.Consumer (typecheckWatching) where

import Control.Monad (when)
import Data.IORef
import Data.List (intercalate)
import Data.Maybe (fromMaybe, listToMaybe, mapMaybe)
import Data.Set (Set)
import qualified Data.Set as Set
import GHC.Driver.Hooks (Hooks (..))
import GHC.Driver.Main (hscCompileCoreExpr')
import GHC.Linker.Types (Linkable, LoadedPkgInfo (..), PkgsLoaded)
import GHC.Platform.Ways (Way (WayProf), hasWay)
import GHC.Plugins hiding ((<>))
import GHC.Runtime.Interpreter (mkFinalizedHValue, wormhole)
import GHC.Tc.Types (FrontendResult (..), TcGblEnv (..))
import GHC.Types.Unique.DFM (eltsUDFM, filterUDFM)
import GHC.Types.Unique.DSet (uniqDSetToList)
import GHCi.RemoteTypes (ForeignHValue, HValue (..), mkRemoteRef)

import SpliceInputs.Arguments (arguments)
import SpliceInputs.Compat (directImports)
import SpliceInputs.CoreHash (define)
import SpliceInputs.Effects (hiddenEffect)
import SpliceInputs.Explain (explain)
import SpliceInputs.Producer (otherPlugins)
import SpliceInputs.Reach
import SpliceInputs.Session
import SpliceInputs.Spy
import SpliceInputs.Table
import SpliceInputs.Used
import SpliceInputs.Watch (isDurable)

-- | Its own code, and what it has asked so far.
data Splice = Splice Definition (IORef (Set Question))

type Compiler = HscEnv -> SrcSpan -> CoreExpr -> IO (ForeignHValue, [Linkable], PkgsLoaded)

typecheckWatching ::
  (HscEnv -> ModSummary -> IO (FrontendResult, a)) -> HscEnv -> ModSummary -> IO (FrontendResult, a)
typecheckWatching typecheck env summary
  | Just reason <- whyUnwatched env summary = do
      result@(FrontendTypecheck checked, _) <- typecheck (trusting env) (trustingIn summary)
      hasSplices <- readIORef (tcg_th_splice_used checked)
      when hasSplices (fallBack reason)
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
          (used, reason) <- dependOnInputs env summary checked ran
          mapM_ fallBack reason
          let uses = tcg_dus checked `plusDU` usesOnly (mkNameSet used)
          pure (FrontendTypecheck checked {tcg_dus = uses}, messages)
  where
    fallBack reason = explain env summary ("keeps GHC's own rule: " ++ reason)

    -- Any plugin would otherwise stop the module from being inferred Safe.
    trust flags = if otherPlugins env then flags else gopt_set flags Opt_PluginTrustworthy
    trusting each = each {hsc_dflags = trust (hsc_dflags each)}
    trustingIn each = each {ms_hspp_opts = trust (ms_hspp_opts each)}

whyUnwatched :: HscEnv -> ModSummary -> Maybe String
whyUnwatched env summary
  | ghcMode flags /= CompManager = Just "it is not built by --make"
  | neverUnloads && isDurable summary = Just "GHCi under -fno-code can run a splice's old code"
  | gopt Opt_ExternalInterpreter flags = Just "its splices run in an external interpreter"
  | ways flags `hasWay` WayProf = Just "a profiled build runs the splices of another build"
  | gopt Opt_Pp flags = Just "nothing tracks what its preprocessor reads"
  | gopt Opt_DeferTypedHoles flags = Just "the warning for a typed hole depends on all that is in scope"
  | otherwise = Nothing
  where
    flags = hsc_dflags env
    neverUnloads = "--interactive" `elem` arguments && ghcLink flags /= LinkInMemory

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
      Just (outer, inner) -> getOccString outer : concatMap (take 1 . typeNames) inner
      Nothing -> []
    -- Code is a newtype of Q, and TExp one of Exp.
    resultOf ("Code" : _) = "Exp"
    resultOf ["Q", "TExp"] = "Exp"
    resultOf ["Q", result] = result
    resultOf _ = ""

-- | Gives the declarations that were reified or written, and any reason to keep GHC's dependency
-- on object files. What is known is watched even then, since those files do not cover all of it.
dependOnInputs :: HscEnv -> ModSummary -> TcGblEnv -> [Splice] -> IO ([Name], Maybe String)
dependOnInputs env summary checked splices = do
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
  reach <- reachFrom env summary (called ++ instances ++ types ++ Set.toList pragmas)
  leave inputs (tcg_mod checked) =<< watchAll env summary reach
  let reasons =
        ["a splice " ++ reason | Untracked reason <- questions]
          ++ ["a splice " ++ reason | Splice (Unknown reason) _ <- splices]
          ++ ["a splice reifies " ++ show name ++ ", which does not exist" | name <- missing]
          ++ reverse (doubts reach)
          ++ ["a splice runs both object code and bytecode" | mixesCode env reach]
  when (null reasons) $
    modifyIORef' (tcg_th_needed_deps checked) (\(_, packages) -> ([], packagesBelow (wholeUnits reach) packages))
  pure (reified ++ written, (++ naming (unseenLibraries reach)) <$> listToMaybe reasons)
  where
    naming libraries
      | null libraries = ""
      | otherwise = " (libraries: " ++ intercalate ", " (Set.toList libraries) ++ ")"

-- | The compiler's own packages, these, and all that they depend on.
packagesBelow :: [UnitId] -> PkgsLoaded -> PkgsLoaded
packagesBelow units packages = filterUDFM ((`Set.member` needed) . loaded_pkg_uid) packages
  where
    named = Set.fromList (wiredInUnitIds ++ units)
    below = [loaded_pkg_trans_deps each | each <- eltsUDFM packages, loaded_pkg_uid each `Set.member` named]
    needed = named <> Set.fromList (concatMap uniqDSetToList below)
