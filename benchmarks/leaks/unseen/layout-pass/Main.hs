module Main (main) where

import Layout

declaration :: Int -> [String]
declaration n = ["let", 'v' : show n, "=", show (n * n `mod` 9973)]

main :: IO ()
main = do
  let (cursor, usage) = measure (Style 80 4) (concatMap declaration [1 .. 300000 `div` 4])
  putStrLn ("ends at " ++ show (row cursor, column cursor))
  putStrLn (show (ink usage) ++ " characters, " ++ show (breaks usage) ++ " breaks")
