-- | Whether a desugared module can do with the code that it has, and its interface if so.
module SpliceInputs.Keep (Decision (..), Kept (..), decide, expectCode, isBytecode, keep) where

import Control.Monad (forM_)
import Data.IORef (readIORef)
import Data.List (sort, sortBy)
import Data.Maybe (fromMaybe, listToMaybe)
import qualified GHC.Data.EnumSet as EnumSet
import GHC.Driver.Backend (backendWritesFiles, ncgBackend)
import GHC.Driver.Main (hscMaybeWriteIface)
import GHC.Iface.Binary (CheckHiWay (..), TraceBinIFace (..), readBinIface)
import GHC.Iface.Syntax (IfaceDecl (ifName))
import qualified GHC.LanguageExtensions as Extension
import GHC.Platform.Ways (Way (WayProf), hasWay)
import GHC.Plugins
import GHC.Tc.Types (SelfBootInfo (..), TcGblEnv (..))
import GHC.Types.Avail (availNames)
import GHC.Types.Unique (getKey)
import GHC.Unit.Module.Deps (dep_boot_mods)
import GHC.Utils.Binary (put_)
import System.Directory (getModificationTime, setModificationTime)

import SpliceInputs.Bytecode
import SpliceInputs.Compat (bareInterface, fullInterface, withCodeOf)
import SpliceInputs.Desugared (writeCode)
import SpliceInputs.Flags (flagsHash)
import SpliceInputs.Imported (hashWithImports, rulesInView)
import SpliceInputs.Producer (otherPlugins)
import SpliceInputs.Receipt
import SpliceInputs.Recipe (Recipe)
import SpliceInputs.Table (Table, readTable)
import SpliceInputs.Watch (isDurable)

data Decision
  = Keep Kept
  | -- | Why, and what to compare with next time.
    Compile String (Maybe Recipe)

data Kept = Kept
  { keptRecipe :: Recipe
  , -- | What the optimiser made is from the old interface, and all else is new.
    keptInterface :: PartialModIface
  , keptTable :: Table
  }

decide :: HscEnv -> ModSummary -> TcGblEnv -> ModGuts -> IO Decision
decide env summary checked guts = do
  obstacle <- whyNeverKept env summary checked guts
  case obstacle of
    Just reason -> pure (Compile reason Nothing)
    Nothing -> do
      let bare = bareInterface env summary checked guts
      recipe <- recipeOf env summary guts bare
      found <- oldInterface env summary recipe
      case found of
        Left reason -> pure (Compile reason (Just recipe))
        Right old -> do
          table <- fromMaybe mempty <$> readTable (mi_ext_fields old)
          pure (Keep (Kept recipe (withCodeOf old bare) table))

oldInterface :: HscEnv -> ModSummary -> Recipe -> IO (Either String ModIface)
oldInterface env summary recipe
  | isBytecode summary = checkBytecode (ms_mod summary) recipe
  | otherwise = maybe (Right <$> readInterface env summary) (pure . Left) =<< checkReceipt summary recipe

isBytecode :: ModSummary -> Bool
isBytecode = not . backendWritesFiles . backend . ms_hspp_opts

-- | The code that GHC is about to make can be used again for this recipe, or with none, never.
expectCode :: ModSummary -> Maybe Recipe -> IO ()
expectCode summary Nothing = forgetBytecode (ms_mod summary) >> forgetReceipt summary
expectCode summary (Just recipe)
  | isBytecode summary = prepareBytecode (ms_mod summary) recipe
  | otherwise = prepareReceipt summary recipe

-- | All that the optimiser and the code generator read.
recipeOf :: HscEnv -> ModSummary -> ModGuts -> PartialModIface -> IO Recipe
recipeOf env summary guts bare = do
  flags <- flagsHash env summary
  (code, imported) <- hashWithImports env (mg_module guts) $ \sink -> do
    put_ sink (sortBy (\one other -> stableNameCmp (ifName one) (ifName other)) (mi_decls bare))
    put_ sink (mi_insts bare, mi_fam_insts bare, mi_anns bare, ownExports)
    writeCode sink guts
  (rules, libraries) <- rulesInView env summary
  pure . (++ inMemory) . map (fmap show) $
    [ ("its flags", flags)
    , ("its code", code)
    , ("a library", libraries)
    , ("a declaration that it uses", imported)
    , ("a rule or family instance below it", rules)
    ]
  where
    ownExports = filter (nameIsLocalOrFrom (mg_module guts)) (concatMap availNames (mi_exports bare))
    exported = map idName (filter isExportedId (bindersOfBinds (mg_binds guts))) ++ map tyConName (mg_tcs guts)
    -- Breakpoints have places in the source. Bytecode is linked by uniques, which newName renews.
    inMemory
      | isBytecode summary =
          [ ("its source", show (ms_hs_hash summary, ml_hs_file (ms_location summary)))
          , ("a name from newName", show (sort (map (getKey . nameUnique) (ownExports ++ exported))))
          ]
      | otherwise = []

-- | The later passes would read or do something that the recipe leaves out.
whyNeverKept :: HscEnv -> ModSummary -> TcGblEnv -> ModGuts -> IO (Maybe String)
whyNeverKept env summary checked guts = do
  corePlugins <- readIORef (tcg_th_coreplugins checked)
  pure . listToMaybe . map snd . filter fst $
    [ (ghcMode flags /= CompManager, "it is not built by --make")
    , (isObject && show (backend flags) /= show ncgBackend, "it is not for the native code generator")
    , (isObject && not (isDurable summary), "its files are temporary")
    , (not isObject && isDurable summary, "-fwrite-interface is on")
    , (gopt Opt_ForceRecomp flags, "-fforce-recomp is on")
    , (hasPositions, "it is built for profiling, coverage or debugging")
    , (any (`gopt` flags) [Opt_ByteCodeAndObjectCode, Opt_WriteIfSimplifiedCore], "it needs bytecode too")
    , (showsLaterPasses, "a flag asks to see the compiler's work")
    , (otherPlugins env || not (null corePlugins), "it is compiled with another plugin")
    , (not (null (tcg_fords checked) && null (mg_foreign_files guts)), "it has foreign code")
    , (xopt Extension.StaticPointers flags, "it may have static pointers")
    , (hasBootFile || any ((== IsBoot) . gwib_isBoot . snd) boots, "it is in a cycle with an hs-boot file")
    , (not (null (homeUnitInstantiations (hsc_home_unit env))), "its package has signatures")
    ]
  where
    flags = hsc_dflags env
    isObject = not (isBytecode summary)
    boots = dep_boot_mods (mg_deps guts)
    hasBootFile = case tcg_self_boot checked of
      NoSelfBoot -> False
      SelfBoot {} -> True
    hasPositions =
      ways flags `hasWay` WayProf || needSourceNotes flags || any (`gopt` flags) [Opt_Hpc, Opt_Ticky]
    showsLaterPasses =
      any (`notElem` harmlessDumps) (EnumSet.toList (dumpFlags flags))
        || verbosity flags >= 4
        || any (`gopt` flags) [Opt_KeepSFiles, Opt_KeepTmpFiles]
    harmlessDumps = [Opt_D_dump_timings, Opt_D_dump_splices, Opt_D_th_dec_file, Opt_D_dump_hi_diffs]

-- | GHC takes an object file that is older than its interface for out of date, so a build that
-- stops half way through this compiles the module again.
keep :: HscEnv -> ModSummary -> Kept -> PartialModIface -> IO ModIface
keep env summary kept partial
  | isBytecode summary = fullInterface env partial
  | otherwise = do
      iface <- fullInterface env partial
      hscMaybeWriteIface (hsc_logger env) (hsc_dflags env) True iface Nothing (ms_location summary)
      written <- maximum <$> mapM getModificationTime (interfaceFiles summary)
      forM_ (objectFiles summary) (`setModificationTime` written)
      prepareReceipt summary (keptRecipe kept)
      -- A name from newName is another name once read back, and the interface has some of each.
      readInterface env summary

readInterface :: HscEnv -> ModSummary -> IO ModIface
readInterface env summary =
  readBinIface (targetProfile (hsc_dflags env)) (hsc_NC env) IgnoreHiWay QuietBinIFace file
  where
    file = ml_hi_file (ms_location summary)
