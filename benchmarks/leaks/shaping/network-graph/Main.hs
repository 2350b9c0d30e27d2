module Main (main) where

import Control.Concurrent.MVar
import Control.Monad (forM_)
import qualified Data.IntMap.Strict as IntMap
import qualified Data.List as List
import Device

newtype Graph = Graph {history :: MVar (IntMap.IntMap [Sample])}

poll :: Graph -> Int -> IO ()
poll graph second = modifyMVar_ (history graph) $ \old ->
  pure $! List.foldl' push old (parseDevices (snapshot second))
  where
    push table sample = IntMap.alter (Just . maybe [sample] (sample :)) (device sample) table

render :: Int -> [Sample] -> String
render port samples = "eth" ++ show port ++ " " ++ show (rate received, rate sent)
  where
    rate field = maximum (zipWith (\new old -> field new - field old) samples (drop 1 samples))

main :: IO ()
main = do
  graph <- Graph <$> newMVar IntMap.empty
  forM_ [1 .. 1500] (poll graph)
  mapM_ (putStrLn . uncurry render) . IntMap.toList =<< readMVar (history graph)
