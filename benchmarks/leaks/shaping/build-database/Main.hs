module Main (main) where

import Control.Monad (forM_)
import Database

startOfRun :: Status -> Status
startOfRun (Ready stamp) = Loaded stamp
startOfRun other = other

build :: Database -> Int -> IO ()
build database run = do
  modifyAll database startOfRun
  forM_ [0 .. 39] $ \target -> do
    (key, _) <- entry database target
    setStatus database target (Ready (sum (map fromEnum (key ++ show run))))

main :: IO ()
main = do
  database <- newDatabase ["obj/" ++ show n ++ ".o" | n <- [1 .. 3000 :: Int]]
  forM_ [0 .. 2999] $ \at -> setStatus database at (Loaded at)
  forM_ [1 .. 450] (build database)
  forM_ [0, 300 .. 2999] $ \at -> print =<< entry database at
