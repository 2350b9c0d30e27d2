{-# LANGUAGE CPP #-}

-- | All that differs between the libraries of GHC 9.6 and 9.12.
module SpliceInputs.Compat
  ( Sink
  , addUsages
  , directImports
  , fileUsage
  , nameInScope
  , pragmasHash
  , setFields
  , uniqueSpelling
  ) where

import GHC.Iface.Ext.Fields (ExtensibleFields)
import GHC.Iface.Recomp.Binary (computeFingerprint, putNameLiterally)
import GHC.Plugins
import GHC.Tc.Types (TcGblEnv (..))
import qualified GHC.Tc.Types as Tc
import GHC.Unit.Module.Deps (Usage (..))
import GHC.Utils.Binary
import GHC.Utils.Fingerprint (Fingerprint)
#if __GLASGOW_HASKELL__ >= 912
import qualified Data.Map.Strict as Map
#endif

#if __GLASGOW_HASKELL__ >= 912
type Sink = WriteBinHandle
#else
type Sink = BinHandle
#endif

-- | After those that it has.
addUsages :: [Usage] -> PartialModIface -> PartialModIface
setFields :: ExtensibleFields -> PartialModIface -> PartialModIface
directImports :: TcGblEnv -> [Module]

-- | Of what GHC lets change without rebuilding an importer: warnings, COMPLETE sets and defaults.
pragmasHash :: PartialModIface -> IO Fingerprint
#if __GLASGOW_HASKELL__ >= 912
addUsages usages iface = set_mi_usages (mi_usages iface ++ usages) iface
setFields = set_mi_ext_fields
directImports = Map.keys . Tc.imp_mods . tcg_imports
pragmasHash iface =
  computeFingerprint putNameLiterally (mi_warns iface, mi_complete_matches iface, mi_defaults iface)
#else
addUsages usages iface = iface {mi_usages = mi_usages iface ++ usages}
setFields fields iface = iface {mi_ext_fields = fields}
directImports = moduleEnvKeys . Tc.imp_mods . tcg_imports
pragmasHash iface = computeFingerprint putNameLiterally (mi_warns iface, mi_complete_matches iface)
#endif

fileUsage :: FilePath -> Fingerprint -> String -> Usage
nameInScope :: GlobalRdrElt -> Name

-- | Tells apart fields of one name in different records.
uniqueSpelling :: OccName -> FastString
#if __GLASGOW_HASKELL__ >= 908
fileUsage path hash label = UsageFile (mkFastString path) hash (Just label)
nameInScope = greName
uniqueSpelling = occNameMangledFS
#else
fileUsage path hash label = UsageFile path hash (Just label)
nameInScope = greMangledName
uniqueSpelling = occNameFS
#endif
