-- | The files that a module with splices depends on. Each lists some definitions of one module
-- under their fingerprint. Only a module with splices writes one, and it is removed as soon as it
-- is untrue, which makes GHC rebuild whatever depends on it.
module SpliceInputs.Watch
  ( homeFolders
  , isDurable
  , removeUntrue
  , removeUntrueTemporaries
  , watch
  , watchTemporarily
  ) where

import Control.Concurrent.MVar (modifyMVar, modifyMVar_)
import Control.Exception (IOException, try)
import Control.Monad (forM_, unless)
import Data.Binary (encode)
import Data.ByteString (ByteString)
import qualified Data.ByteString as Bytes
import qualified Data.ByteString.Char8 as Text
import Data.List (isPrefixOf)
import qualified Data.Map.Strict as Map
import GHC.Driver.Backend (backendWritesFiles)
import GHC.Plugins hiding (try)
import GHC.Utils.Fingerprint (Fingerprint, fingerprintByteString)
import GHC.Utils.TmpFs (TempFileLifetime (TFL_GhcSession), newTempName)
import System.Directory
import System.FilePath (takeFileName, (<.>), (</>))
import System.IO (hClose, openBinaryTempFileWithDefaultPermissions)

import SpliceInputs.Session (temporaryFiles)
import SpliceInputs.Table

-- | Whether a later build can find the module's interface. For GHCi and -fno-code, it is as a rule
-- in memory, or in one of GHC's temporary files.
isDurable :: ModSummary -> Bool
isDurable summary = isWritten && not ("ghc_" `isPrefixOf` takeFileName (ml_hi_file (ms_location summary)))
  where
    flags = ms_hspp_opts summary
    isWritten = backendWritesFiles (backend flags) || gopt Opt_WriteInterface flags

-- | One for each interface, since a later build may renew only one of them.
homeFolders :: DynFlags -> ModLocation -> [FilePath]
homeFolders flags location =
  map (<.> "splices") (ml_hi_file location : [ml_dyn_hi_file location | gopt Opt_BuildDynamicToo flags])

content :: Table -> [ByteString] -> ByteString
content table names = Text.unlines (Text.pack (show hash) : names)
  where
    hash = fingerprintByteString (Bytes.toStrict (encode (map (`Map.lookup` table) names)))

-- | Gives the file, and the hash that GHC will compare.
watch :: Table -> [ByteString] -> FilePath -> IO (FilePath, Fingerprint)
watch table names folder = do
  let wanted = content table names
      file = folder </> show (fingerprintByteString (Text.unlines names))
  found <- try (Bytes.readFile file)
  unless (found == (Right wanted :: Either IOException ByteString)) $ do
    createDirectoryIfMissing True folder
    -- Whole or not at all: another module may be reading or writing it.
    (temporary, handle) <- openBinaryTempFileWithDefaultPermissions folder "new"
    Bytes.hPut handle wanted >> hClose handle
    renameFile temporary file
  pure (file, fingerprintByteString wanted)

removeUntrue :: Table -> FilePath -> IO ()
removeUntrue table folder = do
  exists <- doesDirectoryExist folder
  files <- if exists then map (folder </>) <$> listDirectory folder else pure []
  forM_ files $ \file -> do
    found <- Bytes.readFile file
    unless (isTrue table found) (removeFile file)

isTrue :: Table -> ByteString -> Bool
isTrue table found = found == content table (drop 1 (Text.lines found))

-- | Like 'watch', for a module that is not durable. Nothing is left among the sources.
watchTemporarily :: HscEnv -> Table -> [ByteString] -> Place -> IO (FilePath, Fingerprint)
watchTemporarily env table names place = modifyMVar temporaryFiles $ \known -> do
  file <- maybe create pure (Map.lookup wanted =<< Map.lookup place known)
  pure (Map.insertWith Map.union place (Map.singleton wanted file) known, (file, fingerprintByteString wanted))
  where
    wanted = content table names
    create = do
      file <- newTempName (hsc_logger env) (hsc_tmpfs env) (tmpDir (hsc_dflags env)) TFL_GhcSession "splices"
      file <$ Bytes.writeFile file wanted

removeUntrueTemporaries :: Table -> Place -> IO ()
removeUntrueTemporaries table place = modifyMVar_ temporaryFiles $ \known -> do
  let (true, untrue) = Map.partitionWithKey (const . isTrue table) (Map.findWithDefault Map.empty place known)
  mapM_ removePathForcibly untrue
  pure (Map.insert place true known)
