{-# LANGUAGE DeriveAnyClass #-}
{-# LANGUAGE DeriveGeneric #-}
{-# LANGUAGE OverloadedStrings #-}

-- | What a module's interface says about its definitions.
module SpliceInputs.Table
  ( Definition (..)
  , Key (..)
  , Place (..)
  , Table
  , instancesName
  , isBuiltIn
  , isHome
  , isSurrounding
  , keyOf
  , moduleAt
  , placeOf
  , pragmasName
  , readTable
  , rulesField
  , showKey
  , tableField
  , typesName
  , writeBytes
  , writeTable
  ) where

import Data.Binary (Binary, decode, encode)
import Data.ByteString (ByteString)
import qualified Data.ByteString as Bytes
import Data.Map.Strict (Map)
import qualified Data.Map.Strict as Map
import qualified Data.Set as Set
import GHC.Generics (Generic)
import GHC.Iface.Ext.Fields (ExtensibleFields (..), FieldName, readField)
import GHC.Plugins hiding ((<>))
import GHC.Utils.Binary (handleData, openBinMem, put_)
import GHC.Utils.Fingerprint (Fingerprint, fingerprintFingerprints)

import SpliceInputs.Compat (uniqueSpelling)

-- | A unit and a module in it.
data Place = Place !ByteString !ByteString
  deriving (Eq, Ord, Generic, Binary)

data Key = Key {keyPlace :: !Place, keyName :: !ByteString}
  deriving (Eq, Ord, Generic, Binary)

data Definition
  = -- | The fingerprint covers the names of those that it mentions, and not what they mean.
    Known !Fingerprint ![Key]
  | -- | Why its Core does not say what it does.
    Unknown !String
  deriving (Generic, Binary)

-- | Two accounts of one definition.
instance Semigroup Definition where
  Known one keys <> Known other more =
    Known (fingerprintFingerprints [one, other]) (Set.toList (Set.fromList (keys ++ more)))
  Known {} <> unknown = unknown
  unknown <> _ = unknown

type Table = Map ByteString Definition

-- | Raise the number with any change to the table, to what is recorded from it, or to receipts.
tableField, rulesField :: FieldName
tableField = "splice-inputs-3"
rulesField = "splice-inputs-rules"

-- | Rows that stand for a module's surroundings, and not for code. Each mentions the one before
-- it, and the last two mention their like in every import.
pragmasName, instancesName, typesName :: ByteString
pragmasName = "(pragmas)"
instancesName = "(instances)"
typesName = "(types)"

isSurrounding :: Key -> Bool
isSurrounding key = keyName key `elem` [pragmasName, instancesName, typesName]

-- | Of a package that only a new compiler can change. GHC's own API has state, so it is not one.
isBuiltIn :: Module -> Bool
isBuiltIn home = unit `elem` wiredInUnitIds && unitIdString unit /= "ghc"
  where
    unit = moduleUnitId home

isHome :: HscEnv -> Module -> Bool
isHome env home = moduleUnitId home `Set.member` hsc_all_home_unit_ids env

placeOf :: Module -> Place
placeOf home =
  Place (bytesFS (unitIdFS (moduleUnitId home))) (bytesFS (moduleNameFS (moduleName home)))

moduleAt :: Place -> Module
moduleAt (Place unit name) =
  mkModule (fsToUnit (mkFastStringByteString unit)) (mkModuleNameFS (mkFastStringByteString name))

keyOf :: Name -> Key
keyOf name = Key (placeOf (nameModule name)) (bytesFS (uniqueSpelling (nameOccName name)))

showKey :: Key -> String
showKey (Key (Place _ home) name) = unpackFS (mkFastStringByteString (home <> "." <> name))

readTable :: ExtensibleFields -> IO (Maybe Table)
readTable fields = fmap (decode . Bytes.fromStrict) <$> readField tableField fields

writeTable :: Table -> ExtensibleFields -> IO ExtensibleFields
writeTable = writeBytes tableField . Bytes.toStrict . encode

-- | GHC's own @writeField@ would keep a megabyte alive for each module.
writeBytes :: FieldName -> ByteString -> ExtensibleFields -> IO ExtensibleFields
writeBytes name bytes (ExtensibleFields fields) = do
  handle <- openBinMem (Bytes.length bytes + 16)
  put_ handle bytes
  field <- handleData handle
  pure (ExtensibleFields (Map.insert name field fields))
