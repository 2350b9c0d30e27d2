{-# LANGUAGE BangPatterns #-}
{-# LANGUAGE MagicHash #-}

-- | Keeps values of many kinds alive across many collections, in two threads, and prints them.
module Main (Large (..), Mixed (..), main) where

import Control.Concurrent (forkIO, newEmptyMVar, putMVar, takeMVar)
import Control.Exception (evaluate)
import Control.Monad (forM, forM_, when)
import Data.Bits (xor)
import Data.Char (chr)
import Data.IORef (modifyIORef', newIORef, readIORef)
import Data.Int (Int16, Int32, Int64, Int8)
import qualified Data.List as List
import Data.Word (Word16, Word32, Word64, Word8)
import GHC.Exts (Int (I#), dataToTag#)
import GHC.Float (castWord32ToFloat, castWord64ToDouble)
import System.Mem (performMajorGC, performMinorGC)

-- More constructors than a pointer's tag can tell apart.
data Large = A !Int | B !Int | C !Int | D !Int | E !Int | F !Int | G !Int | H !Int | I !Int | J !Int
  deriving (Show)

data Mixed = Narrow !Int8 | Packed !Word8 !Int16 | None deriving (Show)

data Held = Held (() -> String)

-- Both ends of every range that the tests use, and of every narrow type.
numbers :: [Int]
numbers = [-300 .. 300] ++ [edge + step | edge <- edges, step <- [-2 .. 2]] ++ [minBound, maxBound]
  where
    edges = concat [[size, -size] | bits <- [12, 15, 16, 31, 32 :: Int], let size = 2 ^ bits]

makers :: [Int -> IO Held]
makers =
  [ held id
  , held (chr . (`mod` 0x10000))
  , held (fromIntegral :: Int -> Word)
  , held (fromIntegral :: Int -> Int8)
  , held (fromIntegral :: Int -> Int16)
  , held (fromIntegral :: Int -> Int32)
  , held (fromIntegral :: Int -> Int64)
  , held (fromIntegral :: Int -> Word8)
  , held (fromIntegral :: Int -> Word16)
  , held (fromIntegral :: Int -> Word32)
  , held (fromIntegral :: Int -> Word64)
  , held (castWord32ToFloat . fromIntegral . (`mod` 1000))
  , held (castWord64ToDouble . fromIntegral . (`mod` 1000))
  , held (Narrow . fromIntegral)
  , held (\n -> Packed (fromIntegral n) (fromIntegral (n `div` 7)))
  ]
    ++ [heldWith describe make | make <- [A, B, C, D, E, F, G, H, I, J]]
  where
    describe :: Large -> String
    describe !value = show (I# (dataToTag# value), value)

held :: Show a => (Int -> a) -> Int -> IO Held
held = heldWith show

-- | Holds the value, and an evaluated thunk that leads to an equal one.
heldWith :: (a -> String) -> (Int -> a) -> Int -> IO Held
heldWith describe make number = do
  direct <- evaluate (make $! number)
  let thunks = later make number
  mapM_ evaluate thunks
  pure (Held (\() -> concatMap describe (direct : thunks)))
{-# NOINLINE heldWith #-}

later :: (Int -> a) -> Int -> [a]
later make number = [make (number `xor` 0)]
{-# NOINLINE later #-}

work :: IO [Int]
work = forM makers $ \make -> do
  kept <- newIORef []
  forM_ numbers $ \number -> do
    value <- make number
    modifyIORef' kept (value :)
    when (number `mod` 200 == 0) performMinorGC
  performMajorGC
  values <- readIORef kept
  evaluate (List.foldl' (\total letter -> 31 * total + fromEnum letter) 0 (concat [text () | Held text <- values]))

main :: IO ()
main = do
  other <- newEmptyMVar
  _ <- forkIO (work >>= putMVar other)
  work >>= print
  takeMVar other >>= print
