{-# LANGUAGE LambdaCase #-}

-- | Many ways to write what --fix edits. It stays the same program under any of those edits.
module Main (main) where

import Control.Concurrent.MVar
import Control.Monad (forM, void)
import Control.Monad.Trans.State (execState, get, modify, put)
import Data.Bifunctor (first, second)
import qualified Data.ByteString.Char8 as Bytes
import Data.IORef (modifyIORef, newIORef, readIORef, writeIORef)
import qualified Data.IntMap
import qualified Data.Map as Map
import qualified Data.Map.Strict as Strict
import Data.Monoid (Sum (..))
import Data.Sequence ((|>))
import qualified Data.Sequence as Seq
import Data.Text (Text)
import qualified Data.Text as Text

data Shape = Dot Int | Box (Maybe Int) [Int] | Int :+ Int deriving (Show)

data Row = Row {low, high :: Int, label :: Text, recent :: [Int], table :: Map.Map Int Int}
  deriving (Show)

count :: Int -> Int -> [Int] -> (Int, Int)
count n total [] = (n, total)
count n total (x : xs) = case x of 0 -> count n total xs
                                   _ -> count (n + 1) (total + x) xs

widen :: (Int, Int) -> Int -> (Int, Int)
widen ~(a, b) x = let c = min a x
                      d = max b x in (c, d + 0)

note :: Int -> Row -> Row
note x row =
  row
    { recent = take 3 (x : recent row)
    , table = (+ x) <$> table row
    , label = Text.takeWhile (/= ' ') (label row)
    }

key :: Bytes.ByteString -> Bytes.ByteString
key = Bytes.take 2 . Bytes.drop 1

(<+>) :: Maybe Int -> Int -> Maybe Int
found <+> x = Just $ maybe x (+ x) found

shapes :: Int -> [Shape]
shapes = \case
  0 -> [Dot (1 + 1)]
  n -> (n :+ (n * 2)) : Box (Just (n + 1)) [x| x <- [1 .. n]] : shapes (n - 1)

main :: IO ()
main = do
  cell <- newIORef (0 :: Int)
  modifyIORef cell (+ 1)
  old <- (+ 1) <$> readIORef cell
  writeIORef cell $ old * 2
  _ <- forM [1, 2] $ \n -> writeIORef cell (old + n) >> pure (n + 1)
  void (mapM print [old])
  print =<< fmap (* 2) (readIORef cell)
  box <- newMVar [1 :: Int]
  modifyMVar_ box (pure . take 2 . (old :))
  print =<< modifyMVar box (\xs -> return (map (+ 1) xs, length xs))
  let (a, b) = foldl widen (9, 0) [3, 7]
      pairs = (first (+ a) (b, a), second (+ b) (a, b))
  print (pairs, count 0 0 [1, 0, 2], foldr (+) 0 [a, b], iterate (* 2) a !! 3)
  print (note 4 (Row 1 2 (Text.pack "a b") [] (Map.insertWith (+) 1 (a + b) Map.empty)))
  print (execState (modify (+ 1) >> get >>= \s -> put (s * 2)) a, Nothing <+> 1 <+> 2)
  print (Data.IntMap.insert a (b + 1) Data.IntMap.empty, Seq.empty |> (a + 1), shapes 2)
  print (Strict.insertWith (<>) (key (Bytes.pack "abcd")) (Sum a, Sum b) Strict.empty)
