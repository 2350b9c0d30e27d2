module Layout (Style (..), Cursor (..), Usage (..), measure) where

import Control.Monad.RWS (RWS, asks, execRWS, get, put, tell)

data Style = Style {width :: !Int, margin :: !Int}

data Cursor = Cursor {row :: !Int, column :: !Int}

data Usage = Usage {ink :: !Int, breaks :: !Int}

instance Semigroup Usage where
  Usage a b <> Usage c d = Usage (a + c) (b + d)

instance Monoid Usage where
  mempty = Usage 0 0

type Layout = RWS Style Usage Cursor

place :: String -> Layout ()
place token = do
  limit <- asks width
  left <- asks margin
  Cursor y x <- get
  let size = length token
  if x + size > limit
    then (put $! Cursor (y + 1) (left + size)) >> tell (Usage size 1)
    else (put $! Cursor y (x + size + 1)) >> tell (Usage size 0)

measure :: Style -> [String] -> (Cursor, Usage)
measure style tokens = execRWS (mapM_ place tokens) style (Cursor 1 0)
