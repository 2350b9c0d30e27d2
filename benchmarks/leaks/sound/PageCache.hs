-- A cache that fills to its bound, and stays there.
module Main (main) where

import Control.Monad (forM_)
import Data.IORef
import qualified Data.IntMap.Strict as IntMap
import Data.Sequence (Seq (..), (|>))
import qualified Data.Text as Text

data Cache = Cache {pages :: !(IntMap.IntMap Text.Text), order :: !(Seq Int), held :: !Int, served :: !Int}

render :: Int -> Text.Text
render key = Text.replicate 40 (Text.pack ("<p>" ++ show key ++ "</p>"))

evict :: Cache -> Cache
evict cache = case order cache of
  oldest :<| rest | held cache > 40000 -> cache {pages = IntMap.delete oldest (pages cache), order = rest, held = held cache - 1}
  _ -> cache

request :: Int -> Cache -> Cache
request key cache = case IntMap.lookup key (pages cache) of
  Just page -> cache {served = served cache + Text.length page}
  Nothing -> evict cache {pages = IntMap.insert key (render key) (pages cache), order = order cache |> key, held = held cache + 1}

main :: IO ()
main = do
  cache <- newIORef (Cache IntMap.empty Empty 0 0)
  forM_ [1 .. 250000] $ \n -> modifyIORef' cache (request n . request (max 1 (n - n * 7919 `mod` 45000)))
  final <- readIORef cache
  print (held final, served final)
