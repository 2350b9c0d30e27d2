-- After bitnomial/prometheus issue 24: a sample's fields are lazy, though its update is strict.
module Main (main) where

import Data.IORef
import qualified Data.Map as Map

data Sample = Sample {buckets :: Map.Map Double Int, summed :: Double, counted :: Int}

observe :: IORef Sample -> Double -> IO ()
observe cell value = atomicModifyIORef' cell (\old -> (next old, ()))
  where
    next old =
      Sample
        { buckets = Map.mapWithKey (\bound n -> if value <= bound then n + 1 else n) (buckets old) -- guilty
        , summed = summed old + value -- guilty
        , counted = counted old + 1 -- guilty
        }

main :: IO ()
main = do
  cell <- newIORef (Sample (Map.fromList [(0, 0), (1, 0)]) 0 0)
  mapM_ (observe cell . sin . fromIntegral) [1 .. 1500000 :: Int]
  sample <- readIORef cell
  print (counted sample, summed sample, buckets sample)
