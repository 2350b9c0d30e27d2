-- | Fingerprints of what the optimiser can read of other modules.
module SpliceInputs.Imported (hashWithImports, rulesInView) where

import Control.Applicative ((<|>))
import Control.Monad (when)
import Data.Function (on)
import Data.IORef
import Data.List (sortBy)
import GHC.Iface.Recomp.Binary (computeFingerprint, putNameLiterally)
import GHC.Plugins
import GHC.Unit.Env (lookupHugByModule)
import GHC.Unit.Home.ModInfo (HomeModInfo (..))
import GHC.Utils.Binary
import GHC.Utils.Fingerprint (Fingerprint, fingerprintFingerprints)

import SpliceInputs.Compat (Sink)
import SpliceInputs.Libraries (librariesOf)
import SpliceInputs.Session (Libraries (..))

-- | GHC hashes only what has an instance of its class.
newtype Writing = Writing (Sink -> IO ())

instance Binary Writing where
  put_ sink (Writing write) = write sink
  get _ = fail "SpliceInputs: a hash cannot be read back"

data Seen = Seen !Int !(NameEnv Int) [Name]

-- | A hash of what is written, and one of GHC's own fingerprints for the imported names in it.
-- Each of those covers a declaration, its unfolding, and all that they mention in turn.
hashWithImports :: HscEnv -> Module -> (Sink -> IO ()) -> IO (Fingerprint, Fingerprint)
hashWithImports env home write = do
  seen <- newIORef (Seen 0 emptyNameEnv [])
  written <- computeFingerprint (putOnce seen) (Writing write)
  Seen _ _ names <- readIORef seen
  libraries <- librariesOf env
  let imported = filter (not . nameIsLocalOrFrom home) names
  meanings <- computeFingerprint putNameLiterally (map (meaning env libraries) imported)
  pure (written, meanings)

putOnce :: IORef Seen -> Sink -> Name -> IO ()
putOnce seen sink name = do
  Seen total numbers names <- readIORef seen
  let number = lookupNameEnv numbers name
  put_ sink number
  when (null number) $ do
    writeIORef seen $! Seen (total + 1) (extendNameEnv numbers name total) (name : names)
    putNameLiterally sink name

-- | Nothing for an installed library, which counts as a whole.
meaning :: HscEnv -> Libraries -> Name -> Maybe Fingerprint
meaning env libraries name = do
  let home = nameModule name
  iface <- (hm_iface <$> lookupHugByModule home (hsc_HUG env)) <|> lookupModuleEnv (inPlace libraries) home
  let hashes = mi_final_exts iface
  pure (maybe (mi_mod_hash hashes) snd (mi_hash_fn hashes (nameOccName name)))

-- | The optimiser uses rules and family instances that the code never names, and that no
-- declaration's fingerprint need cover. Also gives the hash of the installed libraries.
rulesInView :: HscEnv -> ModSummary -> IO (Fingerprint, Fingerprint)
rulesInView env summary = do
  libraries <- librariesOf env
  let below = hptSomeThingsBelowUs (pure . hm_iface) False env (ms_unitid summary) self
      carriers = filter hasAny (below ++ moduleEnvElts (inPlace libraries))
  (rules, meanings) <- hashWithImports env (ms_mod summary) $ \sink ->
    put_ sink [(mi_rules each, mi_fam_insts each) | each <- sortBy (stableModuleCmp `on` mi_module) carriers]
  pure (fingerprintFingerprints [rules, meanings], installed libraries)
  where
    self = GWIB (ms_mod_name summary) NotBoot
    hasAny iface = not (null (mi_rules iface) && null (mi_fam_insts iface))
