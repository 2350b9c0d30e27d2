module Catalog (basePrice, weight, dollars) where

basePrice :: Int -> Int
basePrice item = 199 + item * 37 `mod` 800

weight :: Int -> Int
weight item = 50 + item * 91 `mod` 2000

dollars :: Int -> String
dollars cents = "$" ++ show whole ++ "." ++ drop 1 (show (100 + part))
  where
    (whole, part) = cents `divMod` 100
