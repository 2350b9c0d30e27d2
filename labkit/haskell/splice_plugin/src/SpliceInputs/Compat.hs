{-# LANGUAGE CPP #-}

-- | All that differs between the libraries of GHC 9.6 and 9.12.
module SpliceInputs.Compat
  ( Sink
  , addUsages
  , bareInterface
  , directImports
  , fileUsage
  , fullInterface
  , nameInScope
  , pragmasHash
  , setFields
  , staticPlugin
  , uniqueSpelling
  , withCodeOf
  ) where

import GHC.Core.InstEnv (mkInstEnv)
import GHC.Iface.Ext.Fields (ExtensibleFields)
import GHC.Iface.Make (mkFullIface, mkPartialIface)
import GHC.Iface.Recomp.Binary (computeFingerprint, putNameLiterally)
import GHC.Plugins
import GHC.Tc.Types (TcGblEnv (..))
import qualified GHC.Tc.Types as Tc
import GHC.Types.TypeEnv (typeEnvFromEntities)
import GHC.Unit.Module.Deps (Usage (..))
import GHC.Unit.Module.ModDetails (ModDetails (..), emptyModDetails)
import GHC.Utils.Binary
import GHC.Utils.Fingerprint (Fingerprint)
#if __GLASGOW_HASKELL__ >= 912
import qualified Data.Map.Strict as Map
import GHC.Types.ForeignStubs (ForeignStubs (NoStubs))
#endif

#if __GLASGOW_HASKELL__ >= 912
type Sink = WriteBinHandle
#else
type Sink = BinHandle
#endif

-- | After those that it has.
addUsages :: [Usage] -> ModIface_ phase -> ModIface_ phase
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

-- | All of an interface but what the optimiser adds: the declarations of values, and rules.
bareInterface :: HscEnv -> ModSummary -> TcGblEnv -> ModGuts -> PartialModIface
withCodeOf :: ModIface -> PartialModIface -> PartialModIface

-- | For declarations that already have what the code generator adds.
fullInterface :: HscEnv -> PartialModIface -> IO ModIface
staticPlugin :: PluginWithArgs -> StaticPlugin
#if __GLASGOW_HASKELL__ >= 912
bareInterface env summary checked guts =
  mkPartialIface env [] (detailsOf guts) {md_defaults = mg_defaults guts} summary (tcg_import_decls checked) guts
withCodeOf old = set_mi_decls (map snd (mi_decls old)) . set_mi_rules (mi_rules old)
fullInterface env iface = mkFullIface env iface Nothing Nothing NoStubs []
staticPlugin given = StaticPlugin given True
#else
bareInterface env summary _ guts = mkPartialIface env [] (detailsOf guts) summary guts
withCodeOf old iface = iface {mi_decls = map snd (mi_decls old), mi_rules = mi_rules old}
fullInterface env iface = mkFullIface env iface Nothing Nothing
staticPlugin = StaticPlugin
#endif

detailsOf :: ModGuts -> ModDetails
detailsOf guts =
  emptyModDetails
    { md_exports = mg_exports guts
    , md_types = typeEnvFromEntities [] (mg_tcs guts) (mg_patsyns guts) (mg_fam_insts guts)
    , md_insts = mkInstEnv (mg_insts guts)
    , md_fam_insts = mg_fam_insts guts
    , md_anns = mg_anns guts
    , md_complete_matches = mg_complete_matches guts
    }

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
