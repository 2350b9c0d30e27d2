-- | All the definitions that some others mention, however indirectly, as dependencies on files.
module SpliceInputs.Reach (Reach (..), reachFrom, watchAll) where

import Control.Monad (foldM, forM)
import Data.ByteString (ByteString)
import Data.Map.Strict (Map)
import qualified Data.Map.Strict as Map
import Data.Set (Set)
import qualified Data.Set as Set
import GHC.Plugins hiding ((<>))
import GHC.Unit.Env (lookupHugByModule)
import GHC.Unit.Home.ModInfo (HomeModInfo (..))
import GHC.Unit.Module.Deps (Usage)
import GHC.Unit.Module.Graph (mgLookupModule)

import SpliceInputs.Compat (fileUsage)
import SpliceInputs.Effects (isStandardLibrary)
import SpliceInputs.Packages (packageFolder, packageTable)
import SpliceInputs.Session
import SpliceInputs.Table
import SpliceInputs.Watch (homeFolders, watch)

data Reach = Reach
  { reached :: !(Map Place (Set ByteString))
  , -- | The latest first.
    discovered :: ![(Place, Found)]
  , -- | Packages with no tables, whose whole libraries count.
    wholeUnits :: ![UnitId]
  , doubts :: ![String]
  }

reachFrom :: HscEnv -> [Key] -> IO Reach
reachFrom env = foldM visit (Reach Map.empty [] [] [])
  where
    visit reach key@(Key place name)
      | any (Set.member name) known = pure reach
      | not (isHome env home) && isStandardLibrary env unit = pure whole
      | otherwise = do
          found <- remembered tables place (findTable env home)
          case found of
            Just each@(Found table _)
              | null known -> follow key table noted {discovered = (place, each) : discovered reach}
              | otherwise -> follow key table noted
            Nothing
              | isHome env home -> pure (doubting key "was built without the plugin" noted)
              | isSurrounding key -> pure whole
              | otherwise -> pure (doubting key unseenLibrary whole)
      where
        home = moduleAt place
        unit = moduleUnitId home
        known = Map.lookup place (reached reach)
        noted = reach {reached = Map.insertWith (<>) place (Set.singleton name) (reached reach)}
        whole = noted {wholeUnits = unit : wholeUnits reach}
        package = maybe (unitIdString unit) unitPackageNameString (lookupUnitId (hsc_units env) unit)
        unseenLibrary = "could do IO: the package " ++ package ++ " was built without the plugin"

    follow key table reach = case Map.lookup (keyName key) table of
      Just (Known _ mentions) -> foldM visit reach mentions
      Just (Unknown reason) -> pure (doubting key reason reach)
      Nothing -> pure (doubting key "has no Core" reach)

    doubting key reason reach = reach {doubts = (showKey key ++ " " ++ reason) : doubts reach}

findTable :: HscEnv -> Module -> IO (Maybe Found)
findTable env home
  | not (isHome env home) = do
      folder <- packageFolder env home
      if null folder then pure Nothing else packageTable env home
  | Just built <- lookupHugByModule home (hsc_HUG env)
  , Just summary <- mgLookupModule (hsc_mod_graph env) home =
      fmap (`Found` Just (ms_location summary)) <$> readTable (mi_ext_fields (hm_iface built))
  | otherwise = pure Nothing

-- | In the order of discovery, which matters. GHC hashes a file once for the whole build, and
-- stops at the first change. So it comes to a module's file only if the definition that led there
-- is unchanged, and then that module is still built first.
watchAll :: HscEnv -> Reach -> IO [Usage]
watchAll env reach = fmap concat . forM (reverse (discovered reach)) $ \(place, Found table location) -> do
  let home = moduleAt place
      names = Set.toList (Map.findWithDefault Set.empty place (reached reach))
      label = "Splice input " ++ moduleNameString (moduleName home) ++ " changed"
  folders <- case location of
    Just own -> pure (homeFolders (hsc_dflags env) own)
    Nothing -> maybe [] pure <$> packageFolder env home
  forM folders $ \folder -> do
    (file, hash) <- watch table names folder
    pure (fileUsage file hash label)
