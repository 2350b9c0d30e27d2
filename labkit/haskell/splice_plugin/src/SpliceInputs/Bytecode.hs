-- | What "SpliceInputs.Receipt" is to object files, for the bytecode that GHCi holds in memory.
module SpliceInputs.Bytecode (checkBytecode, forgetBytecode, keptBytecode, noteBytecode, prepareBytecode) where

import Control.Monad (forM_, void)
import GHC.Plugins
import GHC.Unit.Home.ModInfo (HomeModLinkable, emptyHomeModInfoLinkable)

import SpliceInputs.Recipe (Recipe, firstChange)
import SpliceInputs.Session

-- | The interface that goes with the last bytecode, or why that will not do.
checkBytecode :: Module -> Recipe -> IO (Either String ModIface)
checkBytecode home recipe = maybe (Left "there is none to compare with") compared <$> glance bytecode home
  where
    compared (Bytecode before iface _) = maybe (Right iface) Left (firstChange recipe (map snd before))

prepareBytecode :: Module -> Recipe -> IO ()
prepareBytecode = leave awaited

forgetBytecode :: Module -> IO ()
forgetBytecode = void . collect awaited

noteBytecode :: ModIface -> HomeModLinkable -> IO ()
noteBytecode iface code = do
  found <- collect awaited (mi_module iface)
  forM_ found $ \recipe -> leave bytecode (mi_module iface) (Bytecode recipe iface code)

keptBytecode :: Module -> IO HomeModLinkable
keptBytecode home = maybe emptyHomeModInfoLinkable (\(Bytecode _ _ code) -> code) <$> glance bytecode home
