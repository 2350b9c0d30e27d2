-- After PeterScott/pwstore issue 2: many rounds of a hash, taken from a lazy list of all rounds.
module Main (main) where

import qualified Data.ByteString as Bytes

scramble :: Bytes.ByteString -> Bytes.ByteString
scramble = snd . Bytes.mapAccumL (\carry byte -> (carry * 31 + byte, carry + byte)) 7
{-# NOINLINE scramble #-}

strengthen :: Int -> Bytes.ByteString -> Bytes.ByteString
strengthen rounds secret = iterate scramble secret !! rounds -- guilty

main :: IO ()
main = print (strengthen 4000000 (Bytes.replicate 32 1))
