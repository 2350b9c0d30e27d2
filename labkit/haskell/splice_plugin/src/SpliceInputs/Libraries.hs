-- | The state of the packages that a module can import, however indirectly.
module SpliceInputs.Libraries (librariesOf) where

import Control.Concurrent.MVar (modifyMVar)
import Control.Monad (filterM, forM)
import Data.List (partition, sort)
import qualified Data.Map.Strict as Map
import Data.Maybe (catMaybes, mapMaybe)
import qualified GHC.Data.ShortText as ShortText
import GHC.Platform.Ways (Way (WayDyn), hasWay)
import GHC.Plugins
import GHC.Utils.Fingerprint (fingerprintString)
import System.Directory (doesDirectoryExist, getModificationTime)

import SpliceInputs.Packages (packageInterface)
import SpliceInputs.Session (Libraries (..), knownLibraries)

librariesOf :: HscEnv -> IO Libraries
librariesOf env = modifyMVar knownLibraries $ \known -> case Map.lookup (suffix, named) known of
  Just libraries -> pure (known, libraries)
  Nothing -> do
    libraries <- survey env suffix (withDependencies (hsc_units env) named)
    pure (Map.insert (suffix, named) libraries known, libraries)
  where
    named = map (toUnitId . fst) (explicitUnits (hsc_units env))
    suffix = if ways (hsc_dflags env) `hasWay` WayDyn then "dyn_hi" else "hi"

withDependencies :: UnitState -> [UnitId] -> [UnitInfo]
withDependencies units = Map.elems . foldl add Map.empty . described
  where
    described = mapMaybe (lookupUnitId units)
    add found unit
      | unitId unit `Map.member` found = found
      | otherwise = foldl add (Map.insert (unitId unit) unit found) (described (unitDepends unit))

survey :: HscEnv -> String -> [UnitInfo] -> IO Libraries
survey env suffix units = do
  stamps <- mapM stamp others
  interfaces <- catMaybes <$> mapM (packageInterface env suffix) (concatMap modulesOf local)
  pure
    Libraries
      { installed = fingerprintString (show (sort stamps))
      , inPlace = mkModuleEnv [(mi_module each, each) | each <- interfaces]
      }
  where
    (local, others) = partition ((`elem` ["", "inplace"]) . ShortText.unpack . unitAbiHash) units
    modulesOf unit =
      map (mkModule (mkUnit unit)) ([name | (name, Nothing) <- unitExposedModules unit] ++ unitHiddenModules unit)

-- | Stack installs a local package again under one name, and the ABI hash leaves out some rules.
stamp :: UnitInfo -> IO (String, String, [String])
stamp unit = do
  folders <- filterM doesDirectoryExist (map ShortText.unpack (unitImportDirs unit))
  times <- forM folders (fmap show . getModificationTime)
  pure (unitIdString (unitId unit), ShortText.unpack (unitAbiHash unit), times)
