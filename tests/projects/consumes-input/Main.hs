import Control.Monad (forM_)
import System.Directory

main :: IO ()
main = do
  jobs <- listDirectory "inbox"
  forM_ jobs $ \job -> do
    size <- read <$> readFile ("inbox/" ++ job)
    appendFile "ledger.txt" (show (total size) ++ "\n")
    removeFile ("inbox/" ++ job)
  appendFile "runs.log" "ran\n"

total :: Int -> (Int, Int)
total n = go (0, 0) [1 .. n]
  where
    go sums [] = sums
    go (count, sofar) (x : rest) = go (step count sofar x) rest

step :: Int -> Int -> Int -> (Int, Int)
step count sofar x = (count + 1, sofar + x)
{-# NOINLINE step #-}
