module Protocol (Peer (..), Outcome (..), runPeer) where

import Data.IORef

-- | One side of a conversation.
data Peer = Send !Int Peer | Await (Int -> Bool) Peer | Close

data Outcome = Outcome {messages :: !Int, refused :: !Int} deriving (Show)

runPeer :: (Int -> Int) -> Peer -> IO Outcome
runPeer remote start = do
  wire <- newIORef 0
  let go !outcome Close = pure outcome
      go outcome (Send cookie rest) = do
        writeIORef wire $! remote cookie
        go outcome {messages = messages outcome + 1} rest
      go outcome (Await accept rest) = do
        reply <- readIORef wire
        go (if accept reply then outcome else outcome {refused = refused outcome + 1}) rest
  go (Outcome 0 0) start
