{-# LANGUAGE CPP #-}

-- | Counts the zeros of a file, in the way that @-DWAY=...@ names.
module Main (main, Way (..)) where

import qualified Data.ByteString as Strict
import qualified Data.ByteString.Lazy as Lazy
import Foreign (allocaBytes, fillBytes)
import System.Environment (getArgs, getExecutablePath, lookupEnv)
import System.Exit (exitFailure)

data Way = Streamed | Same | Whole | Unseen | Wrong | Flaky

main :: IO ()
main = do
  [path] <- getArgs
  getExecutablePath >>= putStrLn
  zeros WAY path >>= print

zeros :: Way -> FilePath -> IO Integer
zeros Whole path = toInteger . Strict.count 0 <$> Strict.readFile path
zeros Unseen path = useBuffer >> zeros Streamed path
zeros Wrong _ = pure 0
zeros Flaky _ = do
  -- The padding has this length in the fourth round alone.
  padding <- lookupEnv "LABKIT_PADDING"
  if fmap length padding == Just (4 * 331) then exitFailure else pure (mebibytes 60)
zeros _ path = toInteger . Lazy.count 0 <$> Lazy.readFile path

-- | It is dead before any collection can begin.
useBuffer :: IO ()
useBuffer = allocaBytes (mebibytes 60) (\buffer -> fillBytes buffer 1 (mebibytes 60))

mebibytes :: Num a => a -> a
mebibytes count = count * 1024 * 1024
