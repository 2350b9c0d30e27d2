-- Input that is parsed whole, and then used by several reports.
module Main (main) where

import Control.Monad (forM_)
import qualified Data.Map.Strict as Map
import qualified Data.Text as Text

data Posting = Posting {day :: !Int, account :: !Text.Text, cents :: !Int}

source :: Int -> [String]
source count = [unwords [show (n `mod` 365), "expenses:" ++ show (n `mod` 83), show (n * 7919 `mod` 10007)] | n <- [1 .. count]]

parse :: String -> Either String Posting
parse line = case words line of
  [date, name, amount] -> Right $! Posting (number date) (Text.pack name) (number amount)
  _ -> Left line
  where
    number = foldl (\total digit -> total * 10 + fromEnum digit - 48) 0

parseAll :: [Posting] -> [String] -> Either String [Posting]
parseAll done [] = Right (reverse done)
parseAll done (line : rest) = parse line >>= \posting -> parseAll (posting : done) rest

balances :: Int -> [Posting] -> Map.Map Text.Text Int
balances before postings = Map.fromListWith (+) [(account p, cents p) | p <- postings, day p < before]

main :: IO ()
main = case parseAll [] (source 400000) of
  Left line -> putStrLn ("cannot read " ++ line)
  Right postings -> forM_ [91, 182, 273, 365] $ \date -> print (date, maximum (balances date postings))
