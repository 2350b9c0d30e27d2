module Main (main) where

import Client

hosts :: [Host]
hosts = [Host ("relay-" ++ show n) (100 * n + 7) | n <- [1 .. 4]]

main :: IO ()
main = mapM_ client hosts
