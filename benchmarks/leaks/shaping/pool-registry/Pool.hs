module Pool (Pool (..), register, fingerprint) where

import qualified Data.ByteString as Bytes
import qualified Data.ByteString.Char8 as Char8

data Pool = Pool {pledge :: !Int, metadataHash :: !Bytes.ByteString}

digest :: Bytes.ByteString -> Bytes.ByteString
digest input = fst (Bytes.unfoldrN 32 squeeze (Bytes.foldl' absorb 17 input))
  where
    absorb state byte = state * 33 + fromIntegral byte :: Word
    squeeze state = Just (fromIntegral (state `div` 65536), state * 6364136223846793005 + 1)

metadata :: Int -> Bytes.ByteString
metadata number = Bytes.intercalate (Char8.pack "\n") (map section [1 .. 4])
  where
    section part = Char8.pack (show (number * part)) <> Char8.replicate (290 + number `mod` 60) '-'

register :: Int -> Pool
register number = Pool (number * 13 `mod` 5000) (digest (metadata number))

fingerprint :: Pool -> Int
fingerprint = sum . map fromIntegral . Bytes.unpack . metadataHash
