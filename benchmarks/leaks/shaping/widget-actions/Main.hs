module Main (main) where

import Actions
import Control.Monad (forM, forM_)
import Data.IORef

data Button = Button {caption :: String, handle :: Handle}

data Cart = Cart {total :: !Int, lastItem :: !String}

view :: Actions -> IORef Cart -> Int -> IO [Button]
view actions cart page = forM [page .. page + 9] $ \item -> do
  let text = "Buy item " ++ show item
  Button text <$> onClick actions (modifyIORef' cart (\old -> Cart (total old + item `mod` 50) text))

frame :: Actions -> IORef Cart -> IORef Int -> Int -> IO ()
frame actions cart painted number = do
  buttons <- view actions cart number
  modifyIORef' painted (+ sum (map (length . caption) buttons))
  click actions (handle (buttons !! (number `mod` 10)))

main :: IO ()
main = do
  actions <- newActions
  cart <- newIORef (Cart 0 "")
  painted <- newIORef 0
  forM_ [1 .. 26000] (frame actions cart painted)
  final <- readIORef cart
  print (total final, lastItem final)
  print =<< readIORef painted
