module Entry (Entry (..), parseEntry) where

import Data.List.Split (splitOn)

data Entry = Entry {account :: String, note :: String}

parseEntry :: String -> Maybe Entry
parseEntry line = case splitOn "," line of
  [name, text] -> Just (Entry name text)
  _ -> Nothing
