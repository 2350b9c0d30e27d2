-- | The wire. A request is a line of lengths, then that many bytes for each field.
-- A reply is one line of JSON.
module Protocol
  ( Channel, Json (..), openChannel, receive, send, encoded, decodeField, moduleField, moduleJson
  ) where

import Data.ByteString (ByteString)
import qualified Data.ByteString.Builder as Builder
import qualified Data.ByteString.Char8 as Bytes
import qualified Data.ByteString.Lazy as Lazy
import Data.Char (ord)
import Data.List (intersperse)
import GHC.IO.Handle (hDuplicate, hDuplicateTo)
import System.IO

import Encoding (utf8DecodeByteString)
import Module (ModuleName, mkModuleName, moduleNameString)

data Channel = Channel Handle Handle

data Json = Null | Flag Bool | Number Int | Text String | List [Json] | Object [(String, Json)]
  | Encoded !ByteString

-- | Splices can read and print, so the wire gets private copies of both streams.
openChannel :: IO Channel
openChannel = do
  requests <- hDuplicate stdin
  replies <- hDuplicate stdout
  withFile "/dev/null" ReadMode (`hDuplicateTo` stdin)
  hDuplicateTo stderr stdout
  mapM_ (`hSetBinaryMode` True) [requests, replies]
  pure (Channel requests replies)

-- | Nothing once the other side has closed the wire.
receive :: Channel -> IO (Maybe [ByteString])
receive (Channel requests _) = do
  closed <- hIsEOF requests
  if closed then pure Nothing else do
    sizes <- Bytes.words <$> Bytes.hGetLine requests
    Just <$> mapM (Bytes.hGet requests . maybe 0 fst . Bytes.readInt) sizes

send :: Channel -> Json -> IO ()
send (Channel _ replies) json = do
  Bytes.hPut replies $! toBytes (encode json <> Builder.char7 '\n')
  hFlush replies

-- | Evaluating this evaluates all of the value, so that an exception in it is not left for the wire.
encoded :: Json -> Json
encoded = Encoded . toBytes . encode

toBytes :: Builder.Builder -> ByteString
toBytes = Lazy.toStrict . Builder.toLazyByteString

encode :: Json -> Builder.Builder
encode json = case json of
  Encoded bytes -> Builder.byteString bytes
  Null -> Builder.string7 "null"
  Flag flag -> Builder.string7 (if flag then "true" else "false")
  Number number -> Builder.intDec number
  Text text -> between '"' '"' (foldMap escape text)
  List items -> between '[' ']' (commas (map encode items))
  Object fields ->
    between '{' '}' (commas [encode (Text k) <> Builder.char7 ':' <> encode v | (k, v) <- fields])
  where
    between open close body = Builder.char7 open <> body <> Builder.char7 close
    commas = mconcat . intersperse (Builder.char7 ',')
    escape c
      | c < ' ' || c == '"' || c == '\\' || (c >= '\xD800' && c <= '\xDFFF') =
          Builder.string7 "\\u" <> Builder.word16HexFixed (fromIntegral (ord c))
      | otherwise = Builder.charUtf8 c

decodeField :: ByteString -> String
decodeField = utf8DecodeByteString

moduleField :: ByteString -> ModuleName
moduleField = mkModuleName . decodeField

moduleJson :: ModuleName -> Json
moduleJson = Text . moduleNameString
