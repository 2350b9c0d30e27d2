module Main (main) where

import Control.Monad (forM_)
import Data.IORef
import Node

announcement :: Int -> String
announcement slot = "header " ++ show slot

main :: IO ()
main = do
  node <- newNode
  forM_ [1 .. 2000000] (handle node . announcement)
  print =<< readIORef (nonce node)
  print =<< readShared (statistics node)
