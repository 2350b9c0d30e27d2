-- | What a module can change for its importers without any of them naming it.
module SpliceInputs.Surroundings (surroundingsOf) where

import Data.Function (on)
import Data.List (sort, sortBy)
import qualified Data.Map.Strict as Map
import GHC.Iface.Recomp.Binary (computeFingerprint, putNameLiterally)
import GHC.Iface.Syntax
import GHC.Plugins
import GHC.Tc.Types (TcGblEnv (..))
import GHC.Unit.Module.Deps (dep_boot_mods)

import SpliceInputs.Compat (directImports, pragmasHash)
import SpliceInputs.Table

-- | The rows 'pragmasName', 'instancesName' and 'typesName'.
surroundingsOf :: TcGblEnv -> PartialModIface -> IO Table
surroundingsOf checked iface = do
  pragmas <- pragmasHash iface
  instances <- computeFingerprint putNameLiterally (spelled, heads, axioms, mi_insts iface, mi_fam_insts iface)
  types <- computeFingerprint putNameLiterally (spelled, filter (not . isValue) declarations)
  pure . Map.fromList $
    [ (pragmasName, Known pragmas [])
    , (instancesName, withImports instances pragmasName instancesName)
    , (typesName, withImports types instancesName typesName)
    ]
  where
    withImports hash ownRow importsRow
      | null (dep_boot_mods (mi_deps iface)) =
          Known hash (Key (placeOf (tcg_mod checked)) ownRow : [Key place importsRow | place <- imports])
      | otherwise = Unknown "are compiled against an hs-boot file"

    imports = sort [placeOf each | each <- directImports checked, not (isBuiltIn each)]
    spelled = [(unit, home) | Place unit home <- imports]
    -- They come in the order of their uniques, which differs from build to build.
    declarations = sortBy (stableNameCmp `on` ifName) (mi_decls iface)
    heads = [(ifName each, ifType each) | each@IfaceId {ifIdDetails = IfDFunId} <- declarations]
    axioms = [each | each@IfaceAxiom {} <- declarations]
    isValue IfaceId {} = True
    isValue _ = False
