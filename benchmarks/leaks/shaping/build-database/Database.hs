module Database (Database, Status (..), newDatabase, setStatus, entry, modifyAll) where

import Control.Monad (forM_)
import Data.Array.IO
import Data.Bifunctor (second)

data Status = Missing | Loaded !Int | Ready !Int deriving (Show)

data Database = Database {size :: !Int, slots :: !(IOArray Int (String, Status))}

newDatabase :: [String] -> IO Database
newDatabase keys = Database (length keys) <$> newListArray (0, length keys - 1) [(key, Missing) | key <- keys]

entry :: Database -> Int -> IO (String, Status)
entry database = readArray (slots database)

setStatus :: Database -> Int -> Status -> IO ()
setStatus database at !status = do
  (key, _) <- entry database at
  writeArray (slots database) at (key, status)

modifyAll :: Database -> (Status -> Status) -> IO ()
modifyAll database change =
  forM_ [0 .. size database - 1] $ \at -> do
    old <- entry database at
    writeArray (slots database) at $! second change old
