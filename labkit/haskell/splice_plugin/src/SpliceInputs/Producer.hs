{-# LANGUAGE OverloadedStrings #-}

-- | Every module's part: a table of its definitions, kept in its interface.
module SpliceInputs.Producer (definitionsOf, otherPlugins, withTable, writtenDefinitions) where

import qualified Data.ByteString as Bytes
import Data.List (isPrefixOf)
import qualified Data.Map.Strict as Map
import Data.Maybe (listToMaybe)
import GHC.Data.StringBuffer (StringBuffer (..), lexemeToFastString)
import GHC.Iface.Ext.Fields (ExtensibleFields (..))
import GHC.Iface.Recomp.Binary (putNameLiterally)
import GHC.Iface.Recomp.Flags (fingerprintOptFlags)
import GHC.Plugins hiding ((<>))
import GHC.Tc.Types (TcGblEnv (..))
import GHC.Unit.External (ExternalPackageState (..))
import GHC.Unit.Module.Deps (dep_boot_mods)

import SpliceInputs.Compat (setFields)
import SpliceInputs.CoreHash (defineAll)
import SpliceInputs.Effects (hiddenEffect)
import SpliceInputs.Session
import SpliceInputs.Surroundings (surroundingsOf)
import SpliceInputs.Table
import SpliceInputs.Watch (homeFolders, removeUntrue, removeUntrueTemporaries)

-- | Looks for IO before any optimisation. After it, pure code is full of the insides of libraries.
writtenDefinitions :: ModGuts -> IO Table
writtenDefinitions = defineAll hiddenEffect . mg_binds

-- | A splice runs the optimised code, which can give other results than the source: a library's
-- rule may fire or not, as for @realToFrac@. So both count.
definitionsOf :: ModSummary -> Table -> CoreProgram -> IO Table
definitionsOf summary written optimisedCode = do
  optimised <- defineAll (const Nothing) optimisedCode
  flags <- fingerprintOptFlags (ms_hspp_opts summary) putNameLiterally
  pure (Map.map (<> Known flags []) (Map.unionWith (<>) written optimised))

-- | Runs before the interface is written, so no file outlives what it was true of.
withTable :: HscEnv -> ModSummary -> TcGblEnv -> Table -> PartialModIface -> IO PartialModIface
withTable env summary checked values iface = do
  reason <- whyOpaque env summary checked iface
  surroundings <- surroundingsOf checked iface
  let table = surroundings <> maybe id (fmap . const . Unknown) reason values
  mapM_ (removeUntrue table) (homeFolders (ms_hspp_opts summary) (ms_location summary))
  removeUntrueTemporaries table (placeOf (ms_mod summary))
  _ <- collect tables (ms_mod summary)
  fields <- markRules checked =<< writeTable table (mi_ext_fields iface)
  pure (setFields fields iface)

markRules :: TcGblEnv -> ExtensibleFields -> IO ExtensibleFields
markRules checked
  | null (tcg_rules checked) = pure
  | otherwise = writeBytes rulesField ""

-- | A reason why the module's object code may do other than its Core says.
whyOpaque :: HscEnv -> ModSummary -> TcGblEnv -> PartialModIface -> IO (Maybe String)
whyOpaque env summary checked iface = do
  hasRules <- seesOwnRules env summary checked
  pure . listToMaybe . map snd . filter fst $
    [ (not (null (dep_boot_mods (mi_deps iface))), "is compiled against an hs-boot file")
    , (hasRules, "is compiled with the project's own RULES")
    , (otherPlugins env, "is compiled with another plugin")
    , (namesPlugin summary, "loads this plugin in a pragma, which could be taken out unnoticed")
    ]

otherPlugins :: HscEnv -> Bool
otherPlugins env = length (pluginsWithArgs (hsc_plugins env)) > 1

namesPlugin :: ModSummary -> Bool
namesPlugin summary = case ms_hspp_buf summary of
  Just source -> any isPragma (Bytes.split 10 (bytesFS (lexemeToFastString source (headOf source))))
  Nothing -> False
  where
    headOf source = min 4096 (len source - cur source)
    isPragma row = all (`Bytes.isInfixOf` row) ["-fplugin", "SpliceInputs"]

-- | A rule of the project's own can bring in IO that 'writtenDefinitions' never saw. A
-- specialisation cannot.
seesOwnRules :: HscEnv -> ModSummary -> TcGblEnv -> IO Bool
seesOwnRules env summary checked
  | not (gopt Opt_EnableRewriteRules (ms_hspp_opts summary)) = pure False
  | otherwise = do
      loaded <- moduleEnvElts . eps_PIT <$> hscEPS env
      let below = hptRules env (ms_unitid summary) (GWIB (ms_mod_name summary) NotBoot)
      pure $ not (null (tcg_rules checked)) || any isWritten below || any isMarked loaded
  where
    isMarked = Map.member rulesField . getExtensibleFields . mi_ext_fields
    isWritten rule =
      not (isAutoRule rule || any (`isPrefixOf` unpackFS (ruleName rule)) ["SPEC ", "USPEC "])
