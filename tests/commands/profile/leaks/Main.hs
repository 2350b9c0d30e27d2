-- | One kind of trouble for each argument, and some sound ways to use memory.
module Main (main) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import qualified Data.ByteString as Bytes
import Data.IORef
import qualified Data.IntMap.Strict as IntMap
import Data.List (sortBy)
import Data.Ord (comparing)
import qualified Data.Text as Text
import Foreign.Marshal.Alloc (mallocBytes)
import Foreign.Marshal.Utils (fillBytes)
import GHC.Exts (noinline)
import System.Environment (getArgs)
import System.Mem (performMajorGC)

data Account = Account {number :: !Int, balance :: Int}

data Mail = Mail {subject :: !Text.Text, digest :: !Bytes.ByteString}

data Entry = Entry {term :: !String, context :: !String}

data Survey = Survey {answers :: !(IntMap.IntMap [Int]), season :: !Int}

data Feed = Feed {channel :: Chan Int, title :: String}

-- | Work of its own for each step, so that growth is spread over the run.
steps :: Int -> (Int -> IO ()) -> IO ()
steps count act = forM_ [1 .. count] $ \n -> do
  when (length (show (product [1 .. toInteger (n `mod` 2 + min 200 (4000000 `div` count))])) < 0) (print n)
  act n
{-# NOINLINE steps #-}

table :: Int -> (Int -> a -> a) -> (Int -> a) -> IO (IntMap.IntMap a)
table count change new = do
  cell <- newIORef IntMap.empty
  steps count $ \n -> modifyIORef' cell (IntMap.insertWith (const (change n)) (n `mod` 20000) (new n))
  readIORef cell
{-# NOINLINE table #-}

deposit :: Int -> Account -> Account
deposit n account = account {balance = balance account + n}

thunks :: IO ()
thunks = do
  cell <- newIORef (Account 1 0)
  steps 500000 (modifyIORef' cell . deposit)
  print . number =<< readIORef cell

slices, pinned :: IO ()
slices = print . sum . fmap (Text.length . subject) =<< table 5000 (const id) mail
  where
    mail n = Mail (Text.take 3 (Text.replicate 1000 (Text.pack (show n)))) Bytes.empty
pinned = print . sum . fmap (Bytes.length . digest) =<< table 6000 (const id) mail
  where
    mail n = Mail Text.empty (Bytes.copy (Bytes.take 8 (Bytes.concat (parts n))))
    parts n = [Bytes.replicate 900 (fromIntegral k) | k <- [n .. n + 2]]

idle :: MVar () -> Int -> IO ()
idle gate n = takeMVar gate >> print n

threads :: IO ()
threads = do
  gate <- newEmptyMVar
  steps 20000 $ \n -> forkIO (idle gate n) >> yield
  void (isEmptyMVar gate)

unread :: Feed -> IO ()
unread feed = steps 300000 (writeChan (channel feed)) >> finish feed

finish :: Feed -> IO ()
finish feed = putStrLn (title feed) >> (print =<< readChan (channel feed))
{-# OPAQUE finish #-}

descend :: Int -> IO Int
descend 0 = pure 0
descend n = do
  when (length (show (product [1 .. toInteger (n `mod` 2 + 8)])) < 0) (print n)
  below <- descend (n - 1)
  pure $! below + n

floated :: Int -> IO ()
floated limit = forM_ (iterate (+ 1) (1 :: Integer) `upTo` 500000) $ \n ->
  when (length (show (n ^ (9 :: Int))) > limit) (print n)
{-# NOINLINE floated #-}

upTo :: [Integer] -> Integer -> [Integer]
upTo numbers end = takeWhile (< end) numbers
{-# NOINLINE upTo #-}

loaded :: IO ()
loaded = do
  accounts <- table 20000 (const id) (\n -> length (show n) `seq` replicate 30 (n `mod` 900))
  print (sum (fmap sum accounts))
  steps 600000 $ \n -> when (sum (accounts IntMap.! (n `mod` 20000)) < 0) (print n)

-- | Only the loading allocates, so no collection follows the one that sees the peak.
searched :: IO ()
searched = do
  squares <- evaluate (IntMap.fromDistinctAscList [(n, n * n) | n <- [1 .. 320000]])
  performMajorGC
  forM_ [1 .. 200] $ \n -> when (hasValue (negate n) squares) (print n)

hasValue :: Int -> IntMap.IntMap Int -> Bool
hasValue wanted = IntMap.foldl' (\found value -> found || value == wanted) False
{-# NOINLINE hasValue #-}

sorted :: IO ()
sorted = mapM_ (print . length . context) (take 9 (sortBy (comparing term) (map entry [1 .. 30000])))
  where
    entry :: Integer -> Entry
    entry n =
      let line = show (product [1 .. 60 + n `mod` 2] * n)
       in length line `seq` Entry (reverse (take 9 line)) line

surveyed :: IO Survey
surveyed = (`Survey` 1) <$> table 20000 (const id) (\n -> let row = [n .. n + 30] in sum row `seq` row)

-- | Once evaluated, the hundred totals would no longer need the survey.
retained :: IO ()
retained = do
  survey <- surveyed
  let totals = map (total survey) [1 .. 100]
  print (length totals)
  steps 300000 (const (pure ())) >> performMajorGC
  print totals

-- | A hundred thunks of ours, each in front of a long chain that a library made.
behind :: IO ()
behind = do
  cell <- newIORef IntMap.empty
  steps 100 $ \n -> do
    let row = take 5000 (counting n)
    length row `seq` modifyIORef' cell (IntMap.insert n (Account n (sum row)))
  performMajorGC >> (print . sum . fmap balance =<< readIORef cell)

counting :: Int -> [Int]
counting = noinline iterate succ

-- | While the first check runs, a hundred calls of (++) wait on the stack with the others.
-- That check takes enough memory to be the peak.
checked :: IO ()
checked = do
  survey <- surveyed
  print (sum (foldl appended [] [map (total survey) (wanted n) | n <- [1 .. 100]]))
  where
    wanted n = take n (reverse (reverse [n .. if n == 1 then 500000 else 2 * n]))

appended :: [Int] -> [Int] -> [Int]
appended = (++)
{-# OPAQUE appended #-}

total :: Survey -> Int -> Int
total survey n = season survey + sum (answers survey IntMap.! n)
{-# OPAQUE total #-}

main :: IO ()
main = do
  [mode] <- getArgs
  case mode of
    "thunks" -> thunks
    "slices" -> slices
    "pinned" -> pinned
    "threads" -> threads
    "channel" -> unread . (`Feed` mode) =<< newChan
    "stack" -> print =<< descend 1500000
    "top-level" -> floated (20 * length mode) >> floated (30 * length mode)
    "loaded" -> loaded
    "searched" -> searched
    "sorted" -> sorted
    "retained" -> retained
    "behind" -> behind
    "checked" -> checked
    "equal" -> do
      numbers <- forM [1 .. 200000] $ \n -> pure $! 1000 + n `mod` (200 * length mode)
      performMajorGC >> print (sum numbers)
    "foreign" -> steps 2000 $ \_ -> mallocBytes 50000 >>= \bytes -> fillBytes bytes 1 50000
    "released" -> descend 4000000 >> performMajorGC >> steps 100000 (const (pure ()))
    _ -> fail mode
