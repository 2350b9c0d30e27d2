module Main (main) where

import Control.Monad (foldM)
import Manager

respond :: Ticket -> String
respond ticket = "200 /item/" ++ show (route ticket) ++ " until " ++ show (deadline ticket)

serve :: Manager -> Int -> Int -> IO Int
serve manager sent key = withStream manager key ticket (pure $! sent + length (respond ticket))
  where
    ticket = Ticket (key `mod` 41) (key + 30)

main :: IO ()
main = do
  manager <- newManager
  print =<< foldM (serve manager) 0 [1 .. 550000]
  print =<< shutdown manager
