-- | A lexer and a recursive-descent parser.
module Compiler.Parse (parseProgram) where

import Compiler.Syntax
import Control.Monad (unless)
import Control.Monad.Trans.Class (lift)
import Control.Monad.Trans.State.Strict (StateT, evalStateT, get, gets, put)
import Data.Char (digitToInt, isAlpha, isAlphaNum, isDigit, isSpace)
import qualified Data.List as List

data Token = Literal !Int | Identifier Name | Reserved String | End
  deriving (Eq, Show)

type Parser = StateT [Token] (Either String)

parseProgram :: String -> Either String [Definition]
parseProgram = evalStateT (definitions []) . tokens

tokens :: String -> [Token]
tokens [] = []
tokens text@(first : rest)
  | isSpace first = tokens rest
  | isDigit first = spanning isDigit (Literal . List.foldl' (\n digit -> 10 * n + digitToInt digit) 0)
  | isAlpha first = spanning isAlphaNum (\word -> if word `elem` keywords then Reserved word else Identifier word)
  | otherwise = Reserved [first] : tokens rest
  where
    spanning belongs make = let (lexeme, after) = span belongs text in make lexeme : tokens after
    keywords = ["def", "let", "in", "if", "then", "else"]

peek :: Parser Token
peek = gets (foldr const End)

next :: Parser Token
next = do
  remaining <- get
  case remaining of
    [] -> pure End
    token : rest -> token <$ put rest

unexpected :: Token -> Parser a
unexpected token = lift (Left ("unexpected " ++ show token))

expect :: String -> Parser ()
expect word = next >>= \token -> unless (token == Reserved word) (unexpected token)

identifier :: Parser Name
identifier = do
  token <- next
  case token of
    Identifier name -> pure name
    _ -> unexpected token

definitions :: [Definition] -> Parser [Definition]
definitions done = do
  token <- peek
  if token == End
    then pure (reverse done)
    else do
      one <- Definition <$> (expect "def" *> identifier) <*> (expect "=" *> expression <* expect ";")
      definitions (one : done)

expression :: Parser Expr
expression = do
  token <- peek
  case token of
    Reserved "\\" -> Lambda <$> (next *> identifier) <*> after "."
    Reserved "let" -> Let <$> (next *> identifier) <*> after "=" <*> after "in"
    Reserved "if" -> IfLess <$> after "if" <*> after "<" <*> after "then" <*> after "else"
    _ -> chain [("+", Add), ("-", Subtract)] (chain [("*", Multiply)] (atom >>= applied))
  where
    after word = expect word *> expression

chain :: [(String, Operator)] -> Parser Expr -> Parser Expr
chain operators operand = operand >>= continue
  where
    continue left = do
      token <- peek
      case token of
        Reserved symbol | Just operator <- lookup symbol operators -> next *> operand >>= continue . Binary operator left
        _ -> pure left

applied :: Expr -> Parser Expr
applied function = do
  token <- peek
  case token of
    Reserved word | word /= "(" -> pure function
    End -> pure function
    _ -> atom >>= applied . Apply function

atom :: Parser Expr
atom = do
  token <- next
  case token of
    Literal n -> pure (Number n)
    Identifier name -> pure (Variable name)
    Reserved "(" -> expression <* expect ")"
    _ -> unexpected token
