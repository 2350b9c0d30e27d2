-- | Each field but one does some harm if it is made strict.
module Main (main) where

import Control.Exception (evaluate)
import Control.Monad (unless)
import GHC.Clock (getMonotonicTimeNSec)
import System.Environment (getArgs)
import System.IO.Unsafe (unsafePerformIO)

data Traps = Traps
  { fails :: Int
  , prints :: ()
  , writes :: ()
  , spins :: Integer
  , swells :: Int
  , harmless :: Int
  }

traps :: Int -> Traps
traps size =
  Traps
    { fails = error "evaluated"
    , prints = unsafePerformIO (putStrLn "evaluated")
    , writes = unsafePerformIO (writeFile "evaluated" "")
    , spins = until (< 0) (\n -> (n + 1) `mod` 1000) (toInteger size)
    , swells = length (reverse [size ..])
    , harmless = size + 1
    }
{-# NOINLINE traps #-}

main :: IO ()
main = do
  arguments <- getArgs
  made <- evaluate (traps (length arguments))
  print (harmless made, modify 1)
  unless (null arguments) (print =<< getMonotonicTimeNSec)
  where
    modify :: Int -> Int -- has no strict twin
    modify = (+ 1)
