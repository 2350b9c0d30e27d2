-- | Four jobs that use the heap in different ways.
module Main (main) where

import Control.Concurrent (forkIO, newChan, readChan, writeChan)
import Control.Monad (foldM, forM_)
import Data.Array (listArray, range, (!))
import Data.Char (isDigit)
import Data.Map.Strict qualified as Map
import GHC.Conc (par, pseq)
import System.Environment (getArgs)
import System.Exit (die)
import Text.ParserCombinators.ReadP (between, chainl1, char, munch1, readP_to_S, (+++))

randoms :: Int -> [Int]
randoms = drop 2 . iterate (\seed -> seed * 48271 `mod` 2147483647)

-- | Sums of products, parsed one short line at a time.
calculator :: Int -> Int
calculator count = sum [value | seed <- [1 .. count], (value, "") <- readP_to_S total (line seed)]
  where
    line seed = concat ["(" ++ show (r `mod` 90) ++ "+1)*2+" | r <- take 6 (randoms seed)] ++ "1"
    total = chainl1 term ((+) <$ char '+')
    term = chainl1 atom ((*) <$ char '*')
    atom = (read <$> munch1 isDigit) +++ between (char '(') (char ')') total

-- | An edit distance, from a lazy table that recurses deeply.
alignment :: Int -> Int
alignment size = table ! (size, size)
  where
    letters seed = listArray (1, size) (map (`mod` 4) (randoms seed))
    (left, right) = (letters 1, letters 2)
    corners = ((0, 0), (size, size))
    table = listArray corners (map cost (range corners))
    cost (i, 0) = i
    cost (0, j) = j
    cost (i, j) =
      let changed = table ! (i - 1, j - 1) + fromEnum (left ! i /= right ! j)
       in minimum [changed, table ! (i - 1, j) + 1, table ! (i, j - 1) + 1]

-- | One thread makes words, and another counts them.
pipeline :: Int -> IO Int
pipeline batches = do
  queue <- newChan
  _ <- forkIO $ forM_ [1 .. batches] $ \seed -> do
    let batch = map (show . (`mod` 20000)) (take 200 (randoms seed))
    sum (map length batch) `seq` writeChan queue batch
  let count !seen _ = foldl' (\m word -> Map.insertWith (+) word 1 m) seen <$> readChan queue
  maximum <$> foldM count Map.empty [1 .. batches]

-- | The placings of n queens, with a spark for each way to fill the first two rows.
queens :: Int -> Int
queens size = foldr par () counts `pseq` sum counts
  where
    counts = [length (fill (size - 2) start) | start <- fill 2 []]
    fill :: Int -> [Int] -> [[Int]]
    fill 0 placed = [placed]
    fill rows placed = concat [fill (rows - 1) (q : placed) | q <- [1 .. size], isSafe q placed]
    isSafe q placed = and [q /= p && abs (q - p) /= gap | (gap, p) <- zip [1 ..] placed]

main :: IO ()
main = do
  arguments <- getArgs
  case arguments of
    ["calculator", count] -> print (calculator (read count))
    ["alignment", size] -> print (alignment (read size))
    ["pipeline", batches] -> pipeline (read batches) >>= print
    ["queens", size] -> print (queens (read size))
    _ -> die "Give calculator, alignment, pipeline or queens, and a size."
