module Client (Host (..), client) where

import Protocol

data Host = Host {address :: String, lossEvery :: Int}

pinger :: Int -> Int -> Peer
pinger cookie final
  | cookie > final = Close
  | otherwise = Send cookie (Await (== cookie) (pinger (cookie + 1) final))

client :: Host -> IO ()
client host = do
  putStrLn ("connected to " ++ address host)
  outcome <- runPeer echo (pinger 1 1300000)
  print outcome
  where
    echo cookie = if cookie `mod` lossEvery host == 0 then 0 else cookie
