-- | Definitions in other packages and components, which another run of GHC has compiled.
module SpliceInputs.Packages (checkPackagesOnce, packageFolder, packageInterface, packageTable) where

import Control.Concurrent.MVar (modifyMVar_, readMVar)
import Control.Monad (filterM, forM, forM_, unless)
import Data.Maybe (fromMaybe, listToMaybe)
import qualified Data.Set as Set
import qualified GHC.Data.ShortText as ShortText
import GHC.Iface.Binary (CheckHiWay (..), TraceBinIFace (..), readBinIface)
import GHC.Plugins
import System.Directory (doesDirectoryExist, doesFileExist, listDirectory)
import System.FilePath ((<.>), (</>))

import SpliceInputs.Session
import SpliceInputs.Table
import SpliceInputs.Watch (removeUntrue)

-- | From the dynamic interface, since that is the code that a splice runs.
packageTable :: HscEnv -> Module -> IO (Maybe Table)
packageTable env home =
  remembered tables home Nothing $
    maybe (pure Nothing) (readTable . mi_ext_fields) =<< packageInterface env "dyn_hi" home

-- | It is read beside GHC's own, because loading it would bring its rules and instances into the build.
packageInterface :: HscEnv -> String -> Module -> IO (Maybe ModIface)
packageInterface env suffix home = do
  let folders = maybe [] unitImportDirs (lookupUnitId (hsc_units env) (moduleUnitId home))
      name = moduleNameSlashes (moduleName home) <.> suffix
  files <- filterM doesFileExist [ShortText.unpack folder </> name | folder <- folders]
  forM (listToMaybe files) $
    readBinIface (targetProfile (hsc_dflags env)) (hsc_NC env) IgnoreHiWay QuietBinIFace

root :: HscEnv -> FilePath
root env = fromMaybe "." (hiDir (hsc_dflags env)) </> "packages.splices"

-- | Nothing if this build did not check that folder, and so the next may not.
packageFolder :: HscEnv -> Module -> IO (Maybe FilePath)
packageFolder env home = do
  isChecked <- Set.member (root env) <$> readMVar checkedFolders
  let folder = root env </> unitIdString (moduleUnitId home) </> moduleNameString (moduleName home)
  pure (if isChecked then Just folder else Nothing)

-- | A package cannot reach its users' files, so they look before their first module is checked.
checkPackagesOnce :: HscEnv -> IO ()
checkPackagesOnce env = modifyMVar_ checkedFolders $ \checked -> do
  unless (root env `Set.member` checked) $ do
    exists <- doesDirectoryExist (root env)
    units <- if exists then listDirectory (root env) else pure []
    forM_ units $ \unit -> mapM_ (check unit) =<< listDirectory (root env </> unit)
  pure (Set.insert (root env) checked)
  where
    check unit name = do
      let home = mkModule (stringToUnit unit) (mkModuleName name)
      found <- packageTable env home
      removeUntrue (fromMaybe mempty found) (root env </> unit </> name)
