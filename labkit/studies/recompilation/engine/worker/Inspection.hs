{-# LANGUAGE GeneralizedNewtypeDeriving #-}
-- | Notes what a splice asks the compiler about. GHC itself keeps no record of it.
module Inspection (Inspection (..), inspected) where

import Control.Monad.IO.Class (MonadIO, liftIO)
import Control.Monad.Trans.Reader
import Language.Haskell.TH.Syntax

import Session (keyOf)

data Inspection
  = Declaration String -- ^ of the home name with this key
  | Environment -- ^ what is in scope, or which instances are visible

type Note = Inspection -> IO ()

newtype Watched a = Watched (ReaderT Note Q a) deriving (Functor, Applicative, Monad, MonadFail)

-- | The same splice, telling of each question as it asks it.
inspected :: Note -> Q a -> Q a
inspected tell splice = unwatched tell (runQ splice)

unwatched :: Note -> Watched a -> Q a
unwatched tell (Watched action) = runReaderT action tell

pass :: Q a -> Watched a
pass = Watched . ReaderT . const

note :: Inspection -> Watched ()
note inspection = Watched (ReaderT (\tell -> runIO (tell inspection)))

about :: Name -> Watched ()
about (Name (OccName spelling) flavour) = case flavour of
  NameG space (PkgName "main") (ModName home) -> note (Declaration (keyOf home (letter space) spelling))
  NameS -> note Environment
  NameQ _ -> note Environment
  _ -> pure () -- from a package, or bound in the module being compiled
  where
    letter VarName = 'v'
    letter DataName = 'c'
    letter TcClsName = 't'

instance MonadIO Watched where
  liftIO = pass . runIO

instance Quasi Watched where
  qReify name = do
    info <- about name >> pass (qReify name)
    info <$ case info of -- these two come with their instances
      ClassI {} -> note Environment
      FamilyI {} -> note Environment
      _ -> pure ()
  qReifyFixity name = about name >> pass (qReifyFixity name)
  qReifyType name = about name >> pass (qReifyType name)
  qReifyRoles name = about name >> pass (qReifyRoles name)
  qReifyConStrictness name = about name >> pass (qReifyConStrictness name)
  qLookupName isType spelling = note Environment >> pass (qLookupName isType spelling)
  qReifyInstances name types = note Environment >> pass (qReifyInstances name types)
  qReifyAnnotations target = note Environment >> pass (qReifyAnnotations target)
  qReifyModule target = note Environment >> pass (qReifyModule target)
  qRecover handler action =
    Watched (ReaderT (\tell -> qRecover (unwatched tell handler) (unwatched tell action)))
  qAddModFinalizer finalizer = Watched (ReaderT (\tell -> qAddModFinalizer (inspected tell finalizer)))
  qNewName = pass . qNewName
  qReport isError = pass . qReport isError
  qLocation = pass qLocation
  qAddDependentFile = pass . qAddDependentFile
  qAddTempFile = pass . qAddTempFile
  qAddTopDecls = pass . qAddTopDecls
  qAddForeignFilePath language = pass . qAddForeignFilePath language
  qAddCorePlugin = pass . qAddCorePlugin
  qGetQ = pass qGetQ
  qPutQ = pass . qPutQ
  qIsExtEnabled = pass . qIsExtEnabled
  qExtsEnabled = pass qExtsEnabled
