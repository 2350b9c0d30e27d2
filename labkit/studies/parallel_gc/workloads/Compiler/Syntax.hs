module Compiler.Syntax (Definition (..), Expr (..), Name, Operator (..), Type (..)) where

import Control.DeepSeq (NFData (..))

type Name = String

data Definition = Definition Name Expr
  deriving (Show)

data Expr
  = Number !Int
  | Variable Name
  | Lambda Name Expr
  | Apply Expr Expr
  | Let Name Expr Expr
  | IfLess Expr Expr Expr Expr
  | Binary !Operator Expr Expr
  deriving (Show)

data Operator = Add | Subtract | Multiply
  deriving (Show)

data Type = IntType | Function Type Type | Unknown !Int
  deriving (Show)

instance NFData Definition where
  rnf (Definition name body) = rnf name `seq` rnf body

instance NFData Expr where
  rnf expr = case expr of
    Number _ -> ()
    Variable name -> rnf name
    Lambda name body -> rnf (name, body)
    Apply function argument -> rnf (function, argument)
    Let name bound body -> rnf (name, bound, body)
    IfLess left right yes no -> rnf (left, right, yes, no)
    Binary _ left right -> rnf (left, right)

instance NFData Type where
  rnf (Function from to) = rnf (from, to)
  rnf _ = ()
