{-# LANGUAGE BangPatterns #-}

-- | Lexes a generated source text, and holds its tokens as a parser that backtracks would.
module Lexer (run) where

import Control.Exception (evaluate)
import Data.Char (isAlpha, isAlphaNum, isDigit, ord)
import qualified Data.List as List
import qualified Data.Map.Strict as Map
import Draw
import System.Mem (performMajorGC)

data Token
  = Identifier !Int -- its place in the symbol table
  | Number !Int
  | Operator !Char
  | Let

data Located = Located !Int !Int !Token

run :: Int -> Seed -> IO Int
run size seed = do
  tokens <- evaluate (tokenise (concatMap (statement . split seed) [1 .. size]))
  performMajorGC
  evaluate (checksum (concatMap describe tokens))
  where
    describe (Located line column token) = [line, column, number token]
    number (Identifier symbol) = 4 * symbol
    number (Number value) = 4 * value + 1
    number (Operator character) = 4 * ord character + 2
    number Let = 3

statement :: Seed -> String
statement seed = unwords (["let", name (part 0), "="] ++ terms) ++ ";\n"
  where
    part = split seed
    name choice = 'v' : show (logUniform 13 choice)
    terms = drop 1 (concatMap (term . part) [2 .. between (2, 6) (part 1)])
    term choice = [["+-*/" !! below 4 choice], operand (split choice 1)]
    operand choice
      | below 3 choice == 0 = show (logUniform 16 (split choice 1))
      | otherwise = name (split choice 1)

tokenise :: String -> [Located]
tokenise = go Map.empty 1 1 []
  where
    go :: Map.Map String Int -> Int -> Int -> [Located] -> String -> [Located]
    go _ _ _ tokens [] = reverse tokens
    go !symbols !line !column tokens text@(next : rest)
      | next == '\n' = go symbols (line + 1) 1 tokens rest
      | next == ' ' = go symbols line (column + 1) tokens rest
      | isDigit next, (digits, after) <- span isDigit text =
          emit symbols (Number (List.foldl' addDigit 0 digits)) digits after
      | isAlpha next, (word, after) <- span isAlphaNum text = case Map.lookup word symbols of
          _ | word == "let" -> emit symbols Let word after
          Just symbol -> emit symbols (Identifier symbol) word after
          Nothing ->
            let symbol = Map.size symbols
             in emit (Map.insert word symbol symbols) (Identifier symbol) word after
      | otherwise = emit symbols (Operator next) [next] rest
      where
        emit known token spelling =
          let !located = Located line column token
           in go known line (column + length spelling) (located : tokens)
    addDigit total digit = 10 * total + ord digit - ord '0'
