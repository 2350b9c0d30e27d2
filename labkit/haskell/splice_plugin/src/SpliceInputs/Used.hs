-- | The imported declarations that a module with splices relies on, and that GHC does not record:
-- it counts on the object files instead.
module SpliceInputs.Used (declarationsReified, declarationsWritten) where

import Data.IORef (readIORef)
import Data.Maybe (catMaybes, isJust)
import qualified Data.Set as Set
import GHC.Plugins
import GHC.Tc.Types (TcGblEnv (..))
import GHC.Unit.External (ExternalPackageState (..))
import qualified Language.Haskell.TH.Syntax as TH

import SpliceInputs.Compat (nameInScope)

-- | Also the names that are of nothing yet, and so cannot be watched.
declarationsReified :: HscEnv -> TcGblEnv -> [TH.Name] -> IO ([Name], [TH.Name])
declarationsReified env checked asked = do
  exists <- existence env
  let exact = [name | name@(TH.Name _ TH.NameG {}) <- asked]
  resolved <- mapM (thNameToGhcNameIO (hsc_NC env)) exact
  let found = filter (isImported checked) (catMaybes resolved ++ spelledAlike checked asked)
      isMissing = maybe True (\name -> isImported checked name && not (exists name))
  pure (filter exists found, [name | (name, meant) <- zip exact resolved, isMissing meant])

-- | What the splices' results name. GHC forgets that for a typed splice. The renamer's own list
-- adds whatever it looked up in scope: names from @mkName@, and those of rebindable syntax.
declarationsWritten :: HscEnv -> TcGblEnv -> [TH.Name] -> IO [Name]
declarationsWritten env checked written = do
  exists <- existence env
  exact <- catMaybes <$> mapM (thNameToGhcNameIO (hsc_NC env)) written
  lookedUp <- map nameInScope <$> readIORef (tcg_used_gres checked)
  pure [name | name <- exact ++ lookedUp, isImported checked name, exists name]

existence :: HscEnv -> IO (Name -> Bool)
existence env = do
  packages <- eps_PIT <$> hscEPS env
  pure $ \name -> case lookupIfaceByModule (hsc_HUG env) packages (nameModule name) of
    Just iface -> isJust (mi_hash_fn (mi_final_exts iface) (nameOccName name))
    Nothing -> False

isImported :: TcGblEnv -> Name -> Bool
isImported checked name = not (nameIsLocalOrFrom (tcg_mod checked) name || isWiredInName name)

-- | A name from @mkName@ means whatever is in scope, so every such thing counts.
spelledAlike :: TcGblEnv -> [TH.Name] -> [Name]
spelledAlike checked asked
  | null spellings = []
  | otherwise = [nameInScope each | each <- globalRdrEnvElts (tcg_rdr_env checked), isAsked each]
  where
    spellings = Set.fromList [TH.occString spelling | TH.Name spelling kind <- asked, isDynamic kind]
    isAsked each = occNameString (greOccName each) `Set.member` spellings
    isDynamic TH.NameS = True
    isDynamic TH.NameQ {} = True
    isDynamic _ = False
