module Runner (Tally (..), checkUpTo) where

import Control.Monad (forM_)
import Data.IORef

data Tally = Tally {passed :: !Int, failed :: !Int} deriving (Show)

verdict :: IORef Tally -> (a -> Bool) -> a -> IO Bool
verdict tally property value = do
  let good = property value
  modifyIORef' tally (\t -> if good then t {passed = passed t + 1} else t {failed = failed t + 1})
  pure $! good

runSize :: IORef Tally -> (a -> Bool) -> [a] -> IO ()
runSize tally property values = do
  _ <- mapM (verdict tally property) values
  print =<< readIORef tally

checkUpTo :: [Int] -> (Int -> [a]) -> (a -> Bool) -> IO ()
checkUpTo sizes enumerate property = do
  tally <- newIORef (Tally 0 0)
  forM_ sizes $ \size -> do
    putStrLn ("size " ++ show size)
    runSize tally property (enumerate size)
