module Main (main) where

import Control.Monad (forM_)
import qualified Data.ByteString as Bytes
import Data.IORef
import qualified Data.Map.Strict as Map
import Handshake

data Session = Session {suite :: !Int, secret :: !Int}

data Server = Server {sessions :: IORef (Map.Map Bytes.ByteString Session), resumed :: IORef Int}

greet :: Server -> Bytes.ByteString -> IO ()
greet server record = forM_ (parseHello record) $ \hello -> do
  known <- Map.lookup (sessionId hello) <$> readIORef (sessions server)
  case known of
    Just session | suite session == cipher hello && secret session == checksum hello -> modifyIORef' (resumed server) (+ 1)
    _ -> modifyIORef' (sessions server) (Map.insert (sessionId hello) (Session (cipher hello) (checksum hello)))

main :: IO ()
main = do
  server <- Server <$> newIORef Map.empty <*> newIORef 0
  forM_ [1 .. 6000] $ \client -> mapM_ (greet server . clientRecord) [client, 1 + client `div` 2]
  print . Map.size =<< readIORef (sessions server)
  print =<< readIORef (resumed server)
