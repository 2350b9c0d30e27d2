-- | What could let a splice see the world outside the compiler without calling @runIO@.
module SpliceInputs.Effects (hiddenEffect, isStandardLibrary) where

import Data.List (isSuffixOf)
import GHC.Builtin.Names (ioTyConKey, realWorldTyConKey, statePrimTyConKey)
import GHC.Plugins

-- | Goes by type, not by name. Whatever is or runs an IO action has IO, or the token behind it, in
-- its type, however it is spelled.
hiddenEffect :: Var -> Maybe String
hiddenEffect name
  | isFCallId name = Just "calls foreign code"
  | uniqSetAny isWorld (tyConsOfType (idType name)) = Just (uses ++ ", which can do IO")
  | any (`isSuffixOf` home) impureModules = Just (uses ++ ", which is not pure")
  | otherwise = Nothing
  where
    uses = "uses " ++ getOccString name
    home = maybe "" (moduleNameString . moduleName) (nameModule_maybe (idName name))
    isWorld each = getUnique each `elem` [ioTyConKey, realWorldTyConKey, statePrimTyConKey]

-- | The ends of the names of those modules of the standard libraries where a type can mislead.
impureModules :: [String]
impureModules =
  ["Unsafe.Coerce", "Debug.Trace", ".Conc.Sync", ".IO.Encoding", ".IO.SubSystem", "System.IO"]

-- | Libraries that come with GHC, and for which 'hiddenEffect' is complete. Any other could hide
-- IO behind a pure type.
isStandardLibrary :: HscEnv -> UnitId -> Bool
isStandardLibrary env unit =
  any ((`elem` standardLibraries) . unitPackageNameString) (lookupUnitId (hsc_units env) unit)

standardLibraries :: [String]
standardLibraries =
  [ "array"
  , "base"
  , "binary"
  , "bytestring"
  , "containers"
  , "deepseq"
  , "exceptions"
  , "filepath"
  , "ghc-bignum"
  , "ghc-boot-th"
  , "ghc-internal"
  , "ghc-prim"
  , "mtl"
  , "parsec"
  , "pretty"
  , "template-haskell"
  , "text"
  , "transformers"
  ]
