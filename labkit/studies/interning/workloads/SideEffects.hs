{-# LANGUAGE MagicHash #-}

-- | What a program can see of sharing: rows of value, question and answer.
module SideEffects (Large (..), rows) where

import Control.Concurrent (threadDelay)
import Control.Exception (evaluate)
import Data.IORef (newIORef, readIORef, writeIORef)
import Data.Maybe (isJust)
import GHC.Exts (Int (I#), dataToTag#)
import GHC.Exts.Heap (GenClosure (ConstrClosure), getClosureData)
import qualified GHC.Exts.Heap as Heap
import System.Mem (performMajorGC)
import System.Mem.StableName (makeStableName)
import System.Mem.Weak (deRefWeak, mkWeakPtr)

-- Too many constructors for a pointer's tag, so the last ones are told apart by their info table.
data Large = C0 | C1 | C2 | C3 | C4 | C5 | C6 | C7 | Ninth !Int

rows :: Int -> IO [[String]]
rows small = do
  found <- sequence [ask "Int" (+ 0), ask "Word" (fromIntegral :: Int -> Word), ask "Ninth" Ninth]
  ninth <- fresh Ninth small
  performMajorGC
  pure (concat found ++ [["Ninth", "dataToTag#", show (tagOf ninth)]])
  where
    ask :: String -> (Int -> a) -> IO [[String]]
    ask name box = map (\(question, answer) -> [name, question, answer]) <$> observe (fresh box small)

observe :: IO a -> IO [(String, String)]
observe make = do
  performMajorGC -- so that none falls between making a value and naming it
  value <- make
  twin <- make
  before <- makeStableName value
  finalized <- newIORef False
  weak <- mkWeakPtr value (Just (writeIORef finalized True))
  performMajorGC
  threadDelay 1000 -- finalizers run in a thread of their own
  isFinalized <- readIORef finalized
  isAlive <- isJust <$> deRefWeak weak
  after <- makeStableName value
  twins <- makeStableName twin
  closure <- getClosureData value
  pure
    [ ("keeps its stable name", yesOrNo (before == after))
    , ("has the stable name of an equal value", yesOrNo (after == twins))
    , ("is still behind its weak pointer", yesOrNo isAlive)
    , ("is finalized while in use", yesOrNo isFinalized)
    , ("constructor, by ghc-heap", case closure of ConstrClosure {} -> Heap.name closure; _ -> "none")
    ]
  where
    yesOrNo answer = if answer then "yes" else "no"
{-# NOINLINE observe #-}

-- | A new closure each time, whatever the optimiser knows.
fresh :: (Int -> a) -> Int -> IO a
fresh box value = do
  previous <- newIORef (value - 1) >>= readIORef
  evaluate (box $! previous + 1)
{-# NOINLINE fresh #-}

tagOf :: Large -> Int
tagOf value = value `seq` I# (dataToTag# value)
{-# NOINLINE tagOf #-}
