{-# LANGUAGE CPP #-}

-- | @ghc --make@ as a program of our own, so that it can be linked with the wrapper.
-- Usage: LIBDIR [FLAG]... FILE...
module Main (main) where

import Control.Monad (unless)
import Control.Monad.IO.Class (liftIO)
import GHC
import System.Environment (getArgs)
import System.Exit (die, exitFailure)
import System.Mem (performMajorGC)

main :: IO ()
main = do
  arguments <- getArgs
  case arguments of
    libdir : rest -> runGhc (Just libdir) (make rest) >>= (`unless` exitFailure)
    [] -> die "usage: LIBDIR [FLAG]... FILE..."

make :: [String] -> Ghc Bool
make arguments = do
  files <- applyFlags arguments
  mapM target files >>= setTargets
  result <- load LoadAllTargets
  liftIO performMajorGC -- the fixed point: all is compiled, and the session is still in use below
  modules <- length . mgModSummaries <$> getModuleGraph
  pure (succeeded result && modules > 0)

applyFlags :: [String] -> Ghc [FilePath]
applyFlags arguments = do
  defaults <- getSessionDynFlags
#if __GLASGOW_HASKELL__ >= 902
  logger <- getLogger
  (flags, files, _) <- parseDynamicFlags logger defaults (map noLoc arguments)
#else
  (flags, files, _) <- parseDynamicFlags defaults (map noLoc arguments)
#endif
  _ <- setSessionDynFlags flags
  pure (map unLoc files)

target :: FilePath -> Ghc Target
#if __GLASGOW_HASKELL__ >= 904
target file = guessTarget file Nothing Nothing
#else
target file = guessTarget file Nothing
#endif
