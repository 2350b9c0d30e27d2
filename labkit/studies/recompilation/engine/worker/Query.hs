-- | An editor's requests about an open module.
module Query (Open, open, positionTable, firstReference, hover, definition, completions, codeActions) where

import Data.List (isInfixOf, isPrefixOf, nub, sort)
import qualified Data.Map as Map
import Data.Maybe (listToMaybe, mapMaybe)

import DynFlags
import qualified GHC
import HieAst (mkHieFile)
import HieTypes
import HieUtils
import HscTypes
import Id (idType)
import Module
import Name
import NameSet
import Outputable
import PprTyThing (pprTypeForUser)
import RdrName
import SrcLoc
import TcRnTypes

import Protocol
import Session

-- | Syntax trees are large, so they are kept for open files only.
data Open = Open
  {openFlags :: DynFlags, openChecked :: TcGblEnv, openHie :: HieFile, openMessages :: [Message]}

open :: HscEnv -> ModSummary -> TcGblEnv -> GHC.RenamedSource -> [Message] -> IO Open
open env summary checked renamed warnings = do
  hie <- runHsc env (mkHieFile summary checked renamed)
  pure (Open (hsc_dflags env) checked hie warnings)

-- | Interfaces hold no positions. A line for each top-level name: key, line, column.
positionTable :: TcGblEnv -> String
positionTable checked = unlines
  [ unwords [nameKey (tcg_mod checked) (nameOccName name), show line, show column]
  | element <- globalRdrEnvElts (tcg_rdr_env checked), gre_lcl element
  , let name = gre_name element, RealSrcSpan at <- [nameSrcSpan name]
  , let (line, column) = (srcSpanStartLine at, srcSpanStartCol at) ]

start :: RealSrcSpan -> [Json]
start at = [Number (srcSpanStartLine at), Number (srcSpanStartCol at)]

-- | Somewhere to ask about: the first use of a variable, from another home module if possible.
firstReference :: Open -> Json
firstReference file = maybe Null (List . start . snd) $ listToMaybe $ sort
  [ ((not (isImportedFromHome name), not (isVarName name)), nodeSpan node)
  | tree <- Map.elems (getAsts (hie_asts (openHie file))), node <- flattenAst tree, null (nodeChildren node)
  , (Right name, details) <- Map.toList (nodeIdentifiers (nodeInfo node)), Use `elem` identInfo details ]
  where isImportedFromHome name = isHome name && not (nameIsLocalOrFrom (tcg_mod (openChecked file)) name)

nodesAt :: Open -> Int -> Int -> [NodeInfo TypeIndex]
nodesAt file line column = take 1
  [ nodeInfo node | (path, tree) <- Map.toList (getAsts (hie_asts (openHie file)))
  , let at = mkRealSrcLoc path line
  , Just node <- [selectSmallestContaining (mkRealSrcSpan (at column) (at (column + 1))) tree] ]

hover :: Open -> Int -> Int -> Json
hover file line column = List $ map Text $ nub
  [ unwords (words (renderHieType (openFlags file) (recoverFullType ty (hie_types (openHie file)))))
  | node <- nodesAt file line column
  , ty <- mapMaybe identType (Map.elems (nodeIdentifiers node)) ++ nodeType node ]

-- | For each name there: its module, and its position if it is bound here, else its key.
definition :: Open -> Int -> Int -> Json
definition file line column =
  List [found name | node <- nodesAt file line column, Right name <- Map.keys (nodeIdentifiers node)]
  where
    this = tcg_mod (openChecked file)
    found name
      | nameIsLocalOrFrom this name =
          within this [("position", List (start at)) | RealSrcSpan at <- [nameSrcSpan name]]
      | otherwise =
          let home = nameModule name
          in within home [("key", Text (nameKey home (nameOccName name))) | isHome name]
    within home fields = Object (("module", moduleJson (moduleName home)) : fields)

-- | Top-level and imported names; no locals.
completions :: Open -> String -> Json
completions file prefix = List $ map Text $ sort
  [ spelling | element <- globalRdrEnvElts (tcg_rdr_env (openChecked file)), name <- greRdrNames element
  , let spelling = showPpr (openFlags file) name, prefix `isPrefixOf` spelling ]

-- | Each action replaces the lines from its first number up to, but not including, its second.
codeActions :: Open -> Json
codeActions file = List $ concat
  [fixes flag at body | Message _ (Just flag) (RealSrcSpan at) body <- openMessages file]
  where
    flags = openFlags file
    checked = openChecked file
    style = mkUserStyle flags (mkPrintUnqualified flags (tcg_rdr_env checked)) AllTheWay
    action title from to new = List [Text title, Number from, Number to, Text new]
    fixes Opt_WarnMissingSignatures at _ =
      [ action "add signature" (srcSpanStartLine at) (srcSpanStartLine at)
          (oneLine flags style (pprPrefixName name <+> dcolon <+> pprTypeForUser (idType v)) ++ "\n")
      | name <- nameSetElemsStable (tcg_sigs checked), nameSrcSpan name == RealSrcSpan at
      , Just (AnId v) <- [lookupTypeEnv (tcg_type_env checked) name] ]
    -- The same flag reports one unused item of a list; only a whole import is removed.
    fixes Opt_WarnUnusedImports at body =
      [ action "remove import" (srcSpanStartLine at) (srcSpanEndLine at + 1) ""
      | not ("from module" `isInfixOf` body), L whole _ <- tcg_rn_imports checked, whole == RealSrcSpan at ]
    fixes _ _ _ = []
