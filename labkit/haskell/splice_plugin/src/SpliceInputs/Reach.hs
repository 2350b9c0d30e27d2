-- | All the definitions that some others mention, however indirectly, as dependencies on files.
module SpliceInputs.Reach (Reach (..), mixesCode, reachFrom, watchAll) where

import Control.Monad (foldM, forM)
import Data.ByteString (ByteString)
import Data.Map.Strict (Map)
import qualified Data.Map.Strict as Map
import Data.Set (Set)
import qualified Data.Set as Set
import GHC.Plugins hiding ((<>))
import GHC.Unit.Env (lookupHugByModule)
import GHC.Unit.Home.ModInfo (HomeModInfo (..), HomeModLinkable (..))
import GHC.Unit.Module.Deps (Usage)
import GHC.Unit.Module.Graph (mgLookupModule)

import SpliceInputs.Compat (fileUsage)
import SpliceInputs.Effects (isStandardLibrary)
import SpliceInputs.Packages (packageFolder, packageTable)
import SpliceInputs.Session
import SpliceInputs.Table
import SpliceInputs.Watch (homeFolders, isDurable, watch, watchTemporarily)

data Reach = Reach
  { reached :: !(Map Place (Set ByteString))
  , -- | The latest first.
    discovered :: ![(Place, Found)]
  , -- | Packages with no tables, whose whole libraries count.
    wholeUnits :: ![UnitId]
  , -- | The names of those among them that could hide IO.
    unseenLibraries :: !(Set String)
  , doubts :: ![String]
  }

-- | A table, with its module if that is part of this build.
data Found = Found Table (Maybe ModSummary)

reachFrom :: HscEnv -> ModSummary -> [Key] -> IO Reach
reachFrom env user = foldM visit (Reach Map.empty [] [] Set.empty [])
  where
    visit reach key@(Key place name)
      | any (Set.member name) known = pure reach
      | not (isHome env home) && isStandardLibrary env unit = pure whole
      | otherwise = do
          found <- findTable env home
          case found of
            Just (Found _ (Just summary))
              | isDurable user && not (isDurable summary) -> pure (doubting key "is compiled only in memory" noted)
            Just each@(Found table _)
              | null known -> follow key table noted {discovered = (place, each) : discovered reach}
              | otherwise -> follow key table noted
            Nothing
              | isHome env home -> pure (doubting key "was built without the plugin" noted)
              | isSurrounding key -> pure whole
              | otherwise -> pure (doubting key unseenLibrary unseen)
      where
        home = moduleAt place
        unit = moduleUnitId home
        known = Map.lookup place (reached reach)
        noted = reach {reached = Map.insertWith (<>) place (Set.singleton name) (reached reach)}
        whole = noted {wholeUnits = unit : wholeUnits reach}
        unseen = whole {unseenLibraries = Set.insert package (unseenLibraries reach)}
        package = maybe (unitIdString unit) unitPackageNameString (lookupUnitId (hsc_units env) unit)
        unseenLibrary = "could do IO: the package " ++ package ++ " was built without the plugin"

    follow key table reach = case Map.lookup (keyName key) table of
      Just (Known _ mentions) -> foldM visit reach mentions
      Just (Unknown reason) -> pure (doubting key reason reach)
      Nothing -> pure (doubting key "has no Core" reach)

    doubting key reason reach = reach {doubts = (showKey key ++ " " ++ reason) : doubts reach}

-- | GHCi does not link an object file again when a module below it turns to bytecode, so the code
-- that runs need not be the code in the tables.
mixesCode :: HscEnv -> Reach -> Bool
mixesCode env reach = any (null . homeMod_object) loaded && any (null . homeMod_bytecode) loaded
  where
    modules = [built | (place, _) <- discovered reach, Just built <- [lookupHugByModule (moduleAt place) (hsc_HUG env)]]
    loaded = filter hasCode (map hm_linkable modules)
    hasCode code = not (null (homeMod_object code) && null (homeMod_bytecode code))

findTable :: HscEnv -> Module -> IO (Maybe Found)
findTable env home
  | not (isHome env home) = do
      folder <- packageFolder env home
      if null folder then pure Nothing else fmap (`Found` Nothing) <$> packageTable env home
  | Just built <- lookupHugByModule home (hsc_HUG env)
  , Just summary <- mgLookupModule (hsc_mod_graph env) home = do
      let version = mi_iface_hash (mi_final_exts (hm_iface built))
      table <- remembered tables home (Just version) (readTable (mi_ext_fields (hm_iface built)))
      pure ((`Found` Just summary) <$> table)
  | otherwise = pure Nothing

-- | In the order of discovery, which matters. GHC hashes a file once for the whole build, and
-- stops at the first change. So it comes to a module's file only if the definition that led there
-- is unchanged, and then that module is still built first.
watchAll :: HscEnv -> ModSummary -> Reach -> IO [Usage]
watchAll env user reach = fmap concat . forM (reverse (discovered reach)) $ \(place, Found table owner) -> do
  let home = moduleAt place
      names = Set.toList (Map.findWithDefault Set.empty place (reached reach))
      label = "Splice input " ++ moduleNameString (moduleName home) ++ " changed"
  files <- case (owner, isDurable user) of
    (Just summary, True) -> mapM (watch table names) (homeFolders (hsc_dflags env) (ms_location summary))
    (Nothing, True) -> mapM (watch table names) . maybe [] pure =<< packageFolder env home
    (Just _, False) -> pure <$> watchTemporarily env table names place
    -- A process goes on with the packages that it has loaded.
    (Nothing, False) -> pure []
  pure [fileUsage file hash label | (file, hash) <- files]
