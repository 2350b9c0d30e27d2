import System.Directory
import System.Environment

main :: IO ()
main = mapM_ publish =<< getArgs
  where
    publish folder = do
      removePathForcibly folder
      createDirectory folder
      writeFile (folder ++ "/index.html") "new\n"
