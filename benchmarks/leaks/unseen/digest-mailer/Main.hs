module Main (main) where

import Control.Concurrent (yield)
import Control.Monad (foldM)
import Data.IORef
import Timer

data Mailer = Mailer {timer :: !Timer, written :: !Int}

reconfigure :: Clock -> IORef [String] -> Mailer -> Int -> IO Mailer
reconfigure clock outbox mailer revision = do
  stop (timer mailer)
  let subject = "Daily digest for team " ++ show (revision `mod` 300) ++ ", settings " ++ show revision
  replacement <- startTimer clock (modifyIORef' outbox (subject :))
  yield
  pure $! Mailer replacement (written mailer + length subject)

main :: IO ()
main = do
  clock <- newClock
  outbox <- newIORef []
  initial <- startTimer clock (pure ())
  mailer <- foldM (reconfigure clock outbox) (Mailer initial 0) [1 .. 55000]
  print (written mailer)
  print =<< isRunning (timer mailer)
  stop (timer mailer)
  advance clock
  print =<< readIORef outbox
