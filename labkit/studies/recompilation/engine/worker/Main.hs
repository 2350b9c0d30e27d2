{-# LANGUAGE CPP, OverloadedStrings, ScopedTypeVariables #-}
-- | worker LIBDIR GHC-FLAG...: the GHC library, one request at a time. It decides nothing.
module Main (main) where

import Control.Exception
import Control.Monad (filterM, void)
import Data.ByteString (ByteString)
import qualified Data.ByteString as Bytes
import Data.IORef
import Data.Map.Strict (Map)
import qualified Data.Map.Strict as Map
#if defined(linux_HOST_OS)
import Foreign.C.Types
#endif
import GHC.IO.Encoding (setFileSystemEncoding, setLocaleEncoding)
import GHC.Stats
import System.Environment (getArgs)
import System.IO (fixIO, mkTextEncoding, utf8)
import System.Mem (performMajorGC)

import Finder (findExposedPackageModule)
import Hooks
import HscTypes
import Module (ModuleName)

import Compile
import CoreFile
import Definitions
import Interface
import Protocol
import Query
import Session
import Splice

data Worker = Worker
  {channel :: Channel, session :: Session, splices :: Splices, opened :: IORef (Map ModuleName Open)}

main :: IO ()
main = do
  dieWithParent
  setLocaleEncoding utf8
  setFileSystemEncoding =<< mkTextEncoding "UTF-8//ROUNDTRIP"
  libdir : flags <- getArgs
  wire <- openChannel
  code <- newSplices
  worker <- fixIO $ \worker -> do
    let hook = spliceHook (prepareSplice worker) code
    ghc <- newSession libdir flags emptyHooks {hscCompileCoreExprHook = Just hook}
    Worker wire ghc code <$> newIORef Map.empty
  void (serve worker)

-- | A splice that loops never looks at the wire again, so the kernel has to end it.
dieWithParent :: IO ()
#if defined(linux_HOST_OS)
dieWithParent = void (prctl 1 9) -- PR_SET_PDEATHSIG, SIGKILL

foreign import ccall unsafe "prctl" prctl :: CInt -> CULong -> IO CInt
#else
dieWithParent = pure ()
#endif

-- | Announce a splice, and serve requests in the middle of its module until told what to link.
prepareSplice :: Worker -> [ModuleName] -> IO [ModuleName]
prepareSplice worker called = do
  earlier <- readIORef (messages (session worker))
  writeIORef (messages (session worker)) []
  send (channel worker) (Object [("splice_calls", List (map moduleJson called))])
  serve worker <* writeIORef (messages (session worker)) earlier

serve :: Worker -> IO [ModuleName]
serve worker = do
  request <- receive (channel worker)
  case request of
    Nothing -> pure []
    Just ("link" : names) -> pure (map moduleField names)
    Just ("batch" : fields) -> do
      replies <- mapM (respond worker) (triples fields)
      send (channel worker) (Object [("replies", List replies)]) >> serve worker
    Just fields -> (send (channel worker) =<< respond worker fields) >> serve worker
  where
    triples [] = []
    triples fields = take 3 fields : triples (drop 3 fields)

respond :: Worker -> [ByteString] -> IO Json
respond worker request =
  (reply [] =<< answer worker request) `catches`
    [ Handler $ \failure -> reply (errorMessages (session worker) failure) [("failed", Flag True)]
    , Handler $ \(fault :: SomeException) -> reply [] [("fault", Text (displayException fault))] ]
  where
    reply errors fields = do
      logged <- takeMessages (session worker)
      evaluate (encoded (Object (("messages", List (map messageJson (logged ++ errors))) : fields)))

answer :: Worker -> [ByteString] -> IO [(String, Json)]
answer worker request = case request of
  ["header", path, text] -> header <$> summary path text
  "unknown-modules" : names -> result . List . map moduleJson <$> filterM isUnknown (map moduleField names)
  "compile" : path : text : interface : core : wanted ->
    let products = Products
          { interfacePath = decodeField interface
          , corePath = if Bytes.null core then Nothing else Just (decodeField core)
          , wantsBytecode = "bytecode" `elem` wanted, wantsCoreHash = "core-hash" `elem` wanted
          , wantsDefinitions = "definitions" `elem` wanted, wantsInspections = "inspections" `elem` wanted
          , wantsOpen = "open" `elem` wanted }
    in compile ghc (splices worker) (opened worker) products =<< summary path text
  ["load", name, path] -> [] <$ loadInterface ghc (moduleField name) (decodeField path)
  ["check", path, text] -> result . maybe Null Text <$> (recompilationCheck ghc =<< summary path text)
  ["bytecode-from-core", name, path] -> do
    env <- currentEnv ghc
    [] <$ (addBytecode (splices worker) env =<< readCore env (moduleField name) (decodeField path))
  ["examine-core", name, path] -> do
    env <- currentEnv ghc
    guts <- readCore env (moduleField name) (decodeField path)
    table <- (`definitionTable` guts) . hm_iface =<< homeInfo env (moduleField name)
    pure [("lint", List (map Text (lintCore env guts))), ("definitions", Text table)]
  "keep-linked" : names -> [] <$ keepLinked (splices worker) (baseEnv ghc) (map moduleField names)
  ["first-reference", name] -> query name firstReference
  ["hover", name, line, column] -> query name (\file -> hover file (number line) (number column))
  ["definition", name, line, column] -> query name (\file -> definition file (number line) (number column))
  ["completions", name, prefix] -> query name (`completions` decodeField prefix)
  ["code-actions", name] -> query name codeActions
  ["statistics"] -> do
    performMajorGC -- after a minor collection, all of the old generation counts as live
    stats <- getRTSStats
    pure [ (key, Number (fromIntegral value)) | (key, value) <-
      [ ("live_bytes", gcdetails_live_bytes (gc stats)), ("max_live_bytes", max_live_bytes stats)
      , ("allocated_bytes", allocated_bytes stats) ] ]
  _ -> fail "unknown request"
  where
    ghc = session worker
    summary path text = summarise ghc (Source (decodeField path) text)
    result json = [("result", json)]
    number = read . decodeField
    query name ask = result . maybe Null ask . Map.lookup (moduleField name) <$> readIORef (opened worker)
    isUnknown name = do
      found <- findExposedPackageModule (baseEnv ghc) name Nothing
      pure $ case found of
        Found {} -> False
        _ -> True
