-- | One module through the front end, and as far beyond it as the request asks.
module Compile (Products (..), header, compile) where

import Control.Monad (forM, forM_, when)
import Data.IORef
import Data.Map.Strict (Map)
import qualified Data.Map.Strict as Map
import Data.Maybe (fromMaybe, isJust)

import CoreSyn (rhssOfBind)
import DynFlags (xopt)
import FastString (fsLit)
import qualified GHC.LanguageExtensions as Extension
import HscMain (hscParse, hscTypecheckRename)
import HscTypes
import MkIface (writeIfaceFile)
import Module (ModuleName)
import SrcLoc (unLoc)

import CoreFile
import Definitions
import Inspection
import Interface
import Protocol
import Query
import Session
import Splice

data Products = Products
  { interfacePath :: FilePath
  , corePath :: Maybe FilePath
  , wantsBytecode, wantsCoreHash, wantsDefinitions, wantsInspections, wantsOpen :: Bool
  }

header :: ModSummary -> [(String, Json)]
header summary =
  [ ("name", moduleJson (ms_mod_name summary))
  , ("imports", names [name | (package, name) <- ms_textual_imps summary, mayBeHome package])
  , ("boot_imports", names (map snd (ms_srcimps summary)))
  , ("may_splice", Flag (any (`xopt` ms_hspp_opts summary) splicing)) ]
  where
    names = List . map (moduleJson . unLoc)
    mayBeHome = maybe True (== fsLit "this")
    splicing = [Extension.TemplateHaskell, Extension.QuasiQuotes]

-- | Throws a SourceError, and then leaves the module's earlier products as they were.
compile
  :: Session -> Splices -> IORef (Map ModuleName Open) -> Products -> ModSummary -> IO [(String, Json)]
compile session splices opened products summary = do
  let name = ms_mod_name summary
      wantsCore = any ($ products) [wantsBytecode, wantsCoreHash, wantsDefinitions, isJust . corePath]
  writeIORef (inspections splices) (if wantsInspections products then Just [] else Nothing)
  env <- envFor session summary
  (checked, renamed) <- hscTypecheckRename env summary =<< hscParse env summary
  warnings <- readIORef (messages session)
  iface <- makeInterface env checked
  core <- if wantsCore then Just <$> tidyCore env summary checked else pure Nothing
  -- The desugarer's warnings would depend on whether Core was asked for.
  writeIORef (messages session) warnings
  writeIfaceFile (hsc_dflags env) (interfacePath products) iface
  dropBytecode splices name
  codeFacts <- forM core $ \guts -> do
    let serialized = serialize guts
        called = modulesCalled (concatMap rhssOfBind (cg_binds guts))
    forM_ (corePath products) (`writeCore` serialized)
    when (wantsBytecode products) (addBytecode splices env guts)
    hash <- sequence [coreHash serialized | wantsCoreHash products]
    table <- sequence [definitionTable iface guts | wantsDefinitions products]
    pure $ ("calls", List (map moduleJson (filter (/= name) called)))
      : [("core_hash", Text (show h)) | h <- hash] ++ [("definitions", Text t) | t <- table]
  when (wantsOpen products) $ forM_ renamed $ \syntax ->
    modifyIORef' opened . Map.insert name =<< open env summary checked syntax (reverse warnings)
  seen <- fromMaybe [] <$> readIORef (inspections splices)
  facts <- interfaceFacts iface
  pure $ facts ++ fromMaybe [] codeFacts ++
    [ ("positions", Text (positionTable checked))
    , ("splice_names", List [Text key | Declaration key <- seen])
    , ("splice_saw_environment", Flag (not (null [() | Environment <- seen]))) ]
