module Handshake (Hello (..), clientRecord, parseHello) where

import qualified Data.ByteString as Bytes
import qualified Data.ByteString.Char8 as Char8

data Hello = Hello {sessionId :: !Bytes.ByteString, cipher :: !Int, checksum :: !Int}

-- | What a client sends first: a header, its session, and its certificates.
clientRecord :: Int -> Bytes.ByteString
clientRecord client = Bytes.concat [Bytes.pack [22, 3, fromIntegral (client `mod` 4)], name, certificates]
  where
    name = Char8.pack (take 32 (show (client * 2654435761) ++ repeat '.'))
    certificates = Bytes.replicate 16000 (fromIntegral client)

parseHello :: Bytes.ByteString -> Maybe Hello
parseHello record
  | Bytes.length record < 35 || Bytes.head record /= 22 = Nothing
  | otherwise =
      Just
        Hello
          { sessionId = Bytes.take 32 (Bytes.drop 3 record)
          , cipher = fromIntegral (Bytes.index record 2)
          , checksum = Bytes.foldl' (\total byte -> total + fromIntegral byte) 0 (Bytes.drop 35 record)
          }
