-- | The GHC session, its messages, and the summary of one source file.
module Session
  ( Session (..), Message (..), Source (..), newSession, currentEnv, envFor, homeInfo, location
  , modulesBelow, restrict
  , summarise, takeMessages, errorMessages, messageJson, oneLine, isHome, nameKey, keyOf
  ) where

import Control.Monad (unless)
import Control.Monad.IO.Class (liftIO)
import Data.ByteString (ByteString)
import qualified Data.ByteString as Bytes
import Data.ByteString.Internal (toForeignPtr)
import Data.IORef
import Data.Time.Clock.POSIX (posixSecondsToUTCTime)
import Foreign.ForeignPtr (plusForeignPtr)
import System.FilePath (takeDirectory)

import Bag (bagToList)
import DriverPipeline (preprocess)
import DynFlags
import ErrUtils
import qualified GHC
import qualified GHC.LanguageExtensions as Extension
import HeaderInfo (checkProcessArgsResult, getImports, getOptions)
import Hooks (Hooks)
import HscTypes
import Module
import Name
import Outputable (PprStyle, SDoc, mkErrStyle, renderWithStyle)
import SrcLoc
import StringBuffer (StringBuffer (..), hGetStringBuffer)

import Protocol

data Session = Session
  { baseEnv :: HscEnv -- ^ flags, name cache, package interfaces, linker; no home modules
  , homeModules :: IORef HomePackageTable
  , messages :: IORef [Message] -- ^ newest first
  }

data Message = Message
  { messageSeverity :: Severity, messageFlag :: Maybe WarningFlag
  , messageSpan :: SrcSpan, messageText :: String }

-- | The text is the editor's, and may differ from the file at that path.
data Source = Source {sourcePath :: FilePath, sourceText :: ByteString}

newSession :: FilePath -> [String] -> Hooks -> IO Session
newSession libdir arguments sessionHooks = GHC.runGhc (Just libdir) $ do
  logged <- liftIO (newIORef [])
  let collect flags why severity at style doc =
        modifyIORef logged (Message severity (flagOf why) at (oneLine flags style doc) :)
      flagOf (Reason flag) = Just flag
      flagOf _ = Nothing
  defaults <- GHC.getSessionDynFlags
  (flags, unknown, _) <- GHC.parseDynamicFlags defaults (map noLoc arguments)
  unless (null unknown) (liftIO (fail ("unknown GHC flags: " ++ unwords (map unLoc unknown))))
  -- Core, bytecode and splices all work without a code generator.
  _ <- GHC.setSessionDynFlags flags
    { hscTarget = HscNothing, ghcLink = LinkInMemory, importPaths = [], log_action = collect
    , hooks = sessionHooks, useUnicode = False }
  env <- GHC.getSession
  home <- liftIO (newIORef emptyHomePackageTable)
  pure (Session env home logged)

oneLine :: DynFlags -> PprStyle -> SDoc -> String
oneLine flags style doc = unwords (words (renderWithStyle flags doc style))

takeMessages :: Session -> IO [Message]
takeMessages session = atomicModifyIORef' (messages session) (\logged -> ([], reverse logged))

errorMessages :: Session -> SourceError -> [Message]
errorMessages session failure =
  [ Message SevError Nothing (errMsgSpan e) (oneLine flags style (formatErrDoc flags (errMsgDoc e)))
  | e <- bagToList (srcErrorMessages failure), let style = mkErrStyle flags (errMsgContext e) ]
  where flags = hsc_dflags (baseEnv session)

messageJson :: Message -> Json
messageJson (Message severity _ at body) = List [Text kind, Number line, Number column, Text body]
  where
    kind = case severity of
      SevWarning -> "warning"
      SevError -> "error"
      SevFatal -> "error"
      _ -> "output"
    (line, column) = case at of
      RealSrcSpan real -> (srcSpanStartLine real, srcSpanStartCol real)
      UnhelpfulSpan _ -> (0, 0)

currentEnv :: Session -> IO HscEnv
currentEnv session = (\home -> (baseEnv session) {hsc_HPT = home}) <$> readIORef (homeModules session)

-- | The module's own pragmas in force, and only the modules below it in sight. GHC goes through
-- the whole table several times for each module, which would tie its cost to the project's size.
envFor :: Session -> ModSummary -> IO HscEnv
envFor session summary = do
  home <- readIORef (homeModules session)
  let direct = [(name, info) | (_, L _ name) <- ms_textual_imps summary, Just info <- [lookupHpt home name]]
      below = concat [name : modulesBelow (hm_iface info) | (name, info) <- direct]
      visible = delFromHpt (restrict home below) (ms_mod_name summary)
  pure (baseEnv session) {hsc_dflags = ms_hspp_opts summary, hsc_HPT = visible}

modulesBelow :: ModIface -> [ModuleName]
modulesBelow = map fst . dep_mods . mi_deps

restrict :: HomePackageTable -> [ModuleName] -> HomePackageTable
restrict home names = listToHpt [(name, info) | name <- names, Just info <- [lookupHpt home name]]

homeInfo :: HscEnv -> ModuleName -> IO HomeModInfo
homeInfo env name =
  maybe (fail (moduleNameString name ++ " is not loaded")) pure (lookupHpt (hsc_HPT env) name)

-- | GHC wants these paths, but is never asked to read or write at them.
location :: FilePath -> ModLocation
location source = ModLocation (Just source) "unused.hi" "unused.o" "unused.hie"

summarise :: Session -> Source -> IO ModSummary
summarise session (Source path bytes) = do
  let env = baseEnv session
      buffer = toBuffer bytes
  (pragmaFlags, unknown, _) <-
    parseDynamicFilePragma (hsc_dflags env) (getOptions (hsc_dflags env) buffer path)
  checkProcessArgsResult pragmaFlags unknown
  -- GHC's preprocessing goes through temporary files, so only modules that ask for it get it.
  (flags, readPath, input) <-
    if xopt Extension.Cpp pragmaFlags || gopt Opt_Pp pragmaFlags
      then do
        -- A buffer is preprocessed in a temporary folder, away from the files that it includes.
        let base = hsc_dflags env
            beside = base {includePaths = addQuoteInclude (includePaths base) [takeDirectory path]}
        (flags, output) <-
          either throwErrors pure =<< preprocess env {hsc_dflags = beside} path (Just buffer) Nothing
        (,,) flags output <$> hGetStringBuffer output
      else pure (pragmaFlags, path, buffer)
  (bootImports, imports, L _ name) <- either throwErrors pure =<< getImports flags input readPath path
  pure ModSummary
    { ms_mod = mkModule mainUnitId name, ms_hsc_src = HsSrcFile, ms_location = location path
    , ms_hs_date = posixSecondsToUTCTime 0, ms_obj_date = Nothing, ms_iface_date = Nothing
    , ms_hie_date = Nothing, ms_srcimps = bootImports, ms_textual_imps = imports
    , ms_parsed_mod = Nothing, ms_hspp_file = readPath, ms_hspp_opts = flags, ms_hspp_buf = Just input }

-- | The lexer expects three zero bytes after the end.
toBuffer :: ByteString -> StringBuffer
toBuffer bytes = StringBuffer (pointer `plusForeignPtr` offset) (Bytes.length bytes) 0
  where (pointer, offset, _) = toForeignPtr (Bytes.append bytes (Bytes.replicate 3 0))

isHome :: Name -> Bool
isHome name = fmap moduleUnitId (nameModule_maybe name) == Just mainUnitId

-- | How a top-level name is written on the wire: module, name space, spelling.
keyOf :: String -> Char -> String -> String
keyOf home space spelling = home ++ ':' : space : ':' : spelling

nameKey :: Module -> OccName -> String
nameKey home occ = keyOf (moduleNameString (moduleName home)) space (occNameString occ)
  where space | isVarOcc occ = 'v' | isDataOcc occ = 'c' | otherwise = 't'
