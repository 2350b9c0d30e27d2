import Lib
import Paths_cab

main :: IO ()
main = do
  size <- fmap read . readFile =<< getDataFileName "n.txt"
  print (total size, next bits)
