module Device (Sample (..), snapshot, parseDevices) where

data Sample = Sample {device :: !Int, received :: Int, sent :: Int}

-- | The kernel's table of interfaces at one moment.
snapshot :: Int -> String
snapshot second = unlines [unwords (map show (port : counters port)) | port <- [0 .. 11]]
  where
    counters port = [second * (port + 3) * 1009 + k * 7777777 | k <- [1 .. 16]]

parseLine :: String -> Maybe Sample
parseLine line = case words line of
  port : fields | length fields == 16 -> Just (Sample (number port) (number (fields !! 0)) (number (fields !! 8)))
  _ -> Nothing
  where
    number = foldl (\total digit -> total * 10 + fromEnum digit - 48) 0

parseDevices :: String -> [Sample]
parseDevices text = [sample | Just sample <- map parseLine (lines text)]
