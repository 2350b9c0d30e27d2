-- | A file that says what a module's object files and interfaces were made from. It is written
-- after them and holds their hashes, so it vouches for nothing that another build has touched.
module SpliceInputs.Receipt
  ( checkReceipt
  , forgetReceipt
  , interfaceFiles
  , objectFile
  , objectFiles
  , prepareReceipt
  , signReceipt
  ) where

import Control.Exception (IOException, handle)
import Data.IORef
import qualified Data.Map.Strict as Map
import GHC.Plugins
import GHC.Utils.Fingerprint (getFileHash)
import System.FilePath ((<.>))
import System.IO (readFile')

import SpliceInputs.Recipe (Recipe, firstChange)
import SpliceInputs.Session (unsigned)

objectFile :: DynFlags -> ModLocation -> FilePath
objectFile flags = if dynamicNow flags then ml_dyn_obj_file else ml_obj_file

objectFiles, interfaceFiles :: ModSummary -> [FilePath]
objectFiles = eachWay ml_obj_file ml_dyn_obj_file
interfaceFiles = eachWay ml_hi_file ml_dyn_hi_file

eachWay :: (ModLocation -> FilePath) -> (ModLocation -> FilePath) -> ModSummary -> [FilePath]
eachWay plain dynamic summary =
  map ($ ms_location summary) (plain : [dynamic | gopt Opt_BuildDynamicToo (ms_hspp_opts summary)])

receiptFile :: ModSummary -> FilePath
receiptFile summary = ml_obj_file (ms_location summary) <.> "receipt"

filesLine :: ModSummary -> IO String
filesLine summary = unwords . map show <$> mapM getFileHash (interfaceFiles summary ++ objectFiles summary)

-- | Why the files that are there will not do.
checkReceipt :: ModSummary -> Recipe -> IO (Maybe String)
checkReceipt summary recipe = handle missing $ do
  (hashes, files) <- splitAt (length recipe) . lines <$> readFile' (receiptFile summary)
  case firstChange recipe hashes of
    Just change -> pure (Just change)
    Nothing -> do
      found <- filesLine summary
      pure (if files == [found] then Nothing else Just "another build has changed its files")
  where
    missing :: IOException -> IO (Maybe String)
    missing _ = pure (Just "there is none to compare with")

-- | It is written when GHC has made the last of the object files.
prepareReceipt :: ModSummary -> Recipe -> IO ()
prepareReceipt summary recipe = changeUnsigned (Map.insert (last (objectFiles summary)) sign)
  where
    sign = do
      files <- filesLine summary
      writeFile (receiptFile summary) (unlines (map snd recipe ++ [files]))

-- | GHCi lives on after a build that was interrupted.
forgetReceipt :: ModSummary -> IO ()
forgetReceipt summary = changeUnsigned (\waiting -> foldr Map.delete waiting (objectFiles summary))

signReceipt :: FilePath -> IO ()
signReceipt object =
  sequence_ =<< atomicModifyIORef' unsigned (\waiting -> (Map.delete object waiting, Map.lookup object waiting))

changeUnsigned :: (Map.Map FilePath (IO ()) -> Map.Map FilePath (IO ())) -> IO ()
changeUnsigned change = atomicModifyIORef' unsigned (\waiting -> (change waiting, ()))
