-- After haskell/happy pull request 64: an accumulator that is needed only at the end.
module Main (main) where

scan :: Int -> Int -> String -> Either Int Int
scan _ tokens [] = Right tokens
scan line _ ('!' : _) = Left line
scan line tokens ('\n' : rest) = scan (line + 1) tokens rest -- guilty
scan line tokens (_ : rest) = scan line (tokens + 1) rest -- guilty

main :: IO ()
main = print (scan 1 0 (take 12000000 (cycle "a = b\n")))
