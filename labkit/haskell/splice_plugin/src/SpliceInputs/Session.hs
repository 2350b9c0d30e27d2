-- | What one phase of a module leaves for the next. GHC gives a plugin nowhere to keep that.
module SpliceInputs.Session
  ( Bytecode (..)
  , Libraries (..)
  , awaited
  , bytecode
  , checkedFolders
  , collect
  , glance
  , inputs
  , knownLibraries
  , leave
  , remembered
  , tables
  , temporaryFiles
  , unsigned
  ) where

import Control.Concurrent.MVar (MVar, newMVar)
import Data.ByteString (ByteString)
import Data.IORef
import Data.Map.Strict (Map)
import qualified Data.Map.Strict as Map
import Data.Set (Set)
import GHC.Plugins (ModIface, Module, ModuleEnv, UnitId)
import GHC.Unit.Home.ModInfo (HomeModLinkable)
import GHC.Unit.Module.Deps (Usage)
import GHC.Utils.Fingerprint (Fingerprint)
import System.IO.Unsafe (unsafePerformIO)

import SpliceInputs.Recipe (Recipe)
import SpliceInputs.Table

type Shelf a = IORef (Map Place a)

data Libraries = Libraries
  { installed :: Fingerprint
  , -- | The modules of those that are used where they are built, as Cabal's local packages are.
    inPlace :: ModuleEnv ModIface
  }

data Bytecode = Bytecode Recipe ModIface HomeModLinkable

bytecode :: Shelf Bytecode
bytecode = unsafePerformIO (newIORef Map.empty)
{-# NOINLINE bytecode #-}

-- | Of the bytecode that is being made.
awaited :: Shelf Recipe
awaited = unsafePerformIO (newIORef Map.empty)
{-# NOINLINE awaited #-}

inputs :: Shelf [Usage]
inputs = unsafePerformIO (newIORef Map.empty)
{-# NOINLINE inputs #-}

-- | With the hash of the interface, for a module of this build: GHCi can load another in its place.
tables :: Shelf (Maybe Fingerprint, Maybe Table)
tables = unsafePerformIO (newIORef Map.empty)
{-# NOINLINE tables #-}

checkedFolders :: MVar (Set FilePath)
checkedFolders = unsafePerformIO (newMVar mempty)
{-# NOINLINE checkedFolders #-}

-- | By the suffix of their interfaces, and the packages that are named.
knownLibraries :: MVar (Map (String, [UnitId]) Libraries)
knownLibraries = unsafePerformIO (newMVar mempty)
{-# NOINLINE knownLibraries #-}

-- | For each module, the watched files that last only as long as this process, by their content.
temporaryFiles :: MVar (Map Place (Map ByteString FilePath))
temporaryFiles = unsafePerformIO (newMVar mempty)
{-# NOINLINE temporaryFiles #-}

-- | What writes each receipt, by the object file that it waits for.
unsigned :: IORef (Map FilePath (IO ()))
unsigned = unsafePerformIO (newIORef Map.empty)
{-# NOINLINE unsigned #-}

leave :: Shelf a -> Module -> a -> IO ()
leave shelf home value = atomicModifyIORef' shelf (\kept -> (Map.insert (placeOf home) value kept, ()))

collect :: Shelf a -> Module -> IO (Maybe a)
collect shelf home = atomicModifyIORef' shelf (\kept -> (Map.delete place kept, Map.lookup place kept))
  where
    place = placeOf home

glance :: Shelf a -> Module -> IO (Maybe a)
glance shelf home = Map.lookup (placeOf home) <$> readIORef shelf

-- | Computed again for another version.
remembered :: (Eq version) => Shelf (version, a) -> Module -> version -> IO a -> IO a
remembered shelf home version compute = do
  found <- glance shelf home
  case found of
    Just (known, value) | known == version -> pure value
    _ -> do
      value <- compute
      value <$ leave shelf home (version, value)
