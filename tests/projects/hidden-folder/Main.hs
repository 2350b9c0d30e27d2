import System.Directory

main :: IO ()
main = do
  isSet <- doesFileExist ".config/size"
  size <- if isSet then read <$> readFile ".config/size" else pure (300000 :: Int)
  print (sum (map (length . show) [1 .. size]))
