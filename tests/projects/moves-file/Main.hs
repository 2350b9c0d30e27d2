import Data.List (sort)
import System.Directory

main :: IO ()
main = do
  job : _ <- sort <$> listDirectory "inbox"
  renameFile ("inbox/" ++ job) ("done-" ++ job)
