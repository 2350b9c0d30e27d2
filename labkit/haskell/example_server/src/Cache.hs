-- | A server that keeps a cache on its heap, and a load for it.
--
-- A request is a line of keys. The reply is the sum of their records, whatever the cache holds.
module Main (main) where

import Control.Concurrent (forkFinally)
import Control.Concurrent.MVar (MVar, modifyMVar, newMVar)
import Control.Monad (foldM, forever, unless)
import Data.ByteString.Char8 qualified as Bytes
import Data.IntMap.Strict (IntMap)
import Data.IntMap.Strict qualified as IntMap
import Data.Maybe (mapMaybe)
import Loopback (accept, connect, listen)
import System.Environment (getArgs)
import System.Exit (die)
import System.IO (Handle, hClose, hFlush, hIsEOF, stdout)
import Text.Read (readMaybe)

data Record = Record {key :: !Int, fields :: ![Int]}

-- | Each key has one slot, and takes it from whichever record was there.
data Cache = Cache {slots :: !Int, records :: !(IntMap Record)}

next :: Int -> Int
next seed = seed * 48271 `mod` 2147483647

recordOf :: Int -> Record
recordOf wanted = sum values `seq` Record wanted values
  where
    values = take 12 (iterate next (wanted + 1))

fetch :: (Cache, Int) -> Int -> (Cache, Int)
fetch (!cache, !total) wanted = case IntMap.lookup slot (records cache) of
  Just found | key found == wanted -> (cache, total + sum (fields found))
  _ -> (cache {records = IntMap.insert slot made (records cache)}, total + sum (fields made))
  where
    slot = wanted `mod` slots cache
    made = recordOf wanted

answer :: MVar Cache -> Handle -> IO ()
answer shared client = do
  isOver <- hIsEOF client
  unless isOver $ do
    keys <- map fst . mapMaybe Bytes.readInt . Bytes.words <$> Bytes.hGetLine client
    total <- modifyMVar shared $ \cache -> case foldl' fetch (cache, 0) keys of
      (!changed, !summed) -> pure (changed, summed)
    send client [total]
    answer shared client

send :: Handle -> [Int] -> IO ()
send peer numbers = do
  Bytes.hPut peer (Bytes.pack (unwords (map show numbers) ++ "\n"))
  hFlush peer

serve :: Int -> Int -> IO ()
serve port size = do
  shared <- newMVar $! Cache size (IntMap.fromList [(k, recordOf k) | k <- [0 .. size - 1]])
  listener <- listen port
  putStrLn ("listening on 127.0.0.1:" ++ show port)
  hFlush stdout
  forever $ do
    client <- accept listener
    forkFinally (answer shared client) (const (hClose client))

-- | The same requests every time. It prints the sum of the replies.
load :: Int -> Int -> IO ()
load port requests = do
  server <- connect port
  let ask !total number = do
        send server (map (`mod` 200000) (take 100 (drop 2 (iterate next number))))
        reply <- Bytes.hGetLine server
        maybe (die "the reply is not a number") (pure . (total +) . fst) (Bytes.readInt reply)
  foldM ask 0 [1 .. requests] >>= print

main :: IO ()
main = do
  (mode, numbers) <- splitAt 1 <$> getArgs
  case (mode, traverse readMaybe numbers) of
    (["serve"], Just [port]) | isPort port -> serve port 50000
    (["serve"], Just [port, size]) | isPort port && size > 0 -> serve port size
    (["load"], Just [port]) | isPort port -> load port 2000
    (["load"], Just [port, requests]) | isPort port -> load port requests
    _ -> die "Give: serve PORT [RECORDS], or: load PORT [REQUESTS]"
  where
    isPort :: Int -> Bool
    isPort port = 0 < port && port < 65536
