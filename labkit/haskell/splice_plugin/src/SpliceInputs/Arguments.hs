-- | The compiler's command line, which GHC does not keep.
module SpliceInputs.Arguments (arguments) where

import Control.Exception (IOException, handle)
import GHC.ResponseFile (unescapeArgs)
import System.Environment (getArgs)
import System.IO (readFile')
import System.IO.Unsafe (unsafePerformIO)

arguments :: [String]
arguments = unsafePerformIO (concat <$> (mapM expanded =<< getArgs))
{-# NOINLINE arguments #-}

expanded :: String -> IO [String]
expanded argument@('@' : file) = handle unread (unescapeArgs <$> readFile' file)
  where
    unread :: IOException -> IO [String]
    unread _ = pure [argument]
expanded argument = pure [argument]
