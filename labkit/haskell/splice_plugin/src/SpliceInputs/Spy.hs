{-# LANGUAGE DerivingVia #-}

-- | Runs a splice as GHC would, and notes what it asks the compiler.
module SpliceInputs.Spy (Question (..), spyingFor) where

import Control.Monad.IO.Class (MonadIO (..))
import Control.Monad.Trans.Class (lift)
import Control.Monad.Trans.Reader (ReaderT (..), ask)
import Data.Data (Data, Proxy (..), cast, gmapQl)
import Data.Set (Set)
import qualified Data.Set as Set
import Language.Haskell.TH.Syntax hiding (lift)
import Unsafe.Coerce (unsafeCoerce)

data Question
  = About Name
  | Instances
  | -- | Its result has this name of a top-level declaration.
    Wrote Name
  | -- | What it did, whose answer nothing tracks.
    Untracked String
  deriving (Eq, Ord)

type Listener = Question -> IO ()

newtype Spy m a = Spy (ReaderT Listener m a)
  deriving (Functor, Applicative, Monad, MonadFail) via ReaderT Listener m

-- | What to do to a splice that gives the named type, if that is one that GHC runs.
spyingFor :: String -> Maybe (Listener -> splice -> splice)
spyingFor result = case result of
  "Exp" -> giving (Proxy @Exp)
  "Pat" -> giving (Proxy @Pat)
  "Type" -> giving (Proxy @Type)
  "List" -> giving (Proxy @[Dec])
  _ -> Nothing

giving :: forall code splice. (Data code) => Proxy code -> Maybe (Listener -> splice -> splice)
giving _ = Just $ \listener splice -> unsafeCoerce $ do
  code :: code <- spying listener (unsafeCoerce splice)
  runIO (noteNames listener code)
  pure code

noteNames :: (Data a) => Listener -> a -> IO ()
noteNames listener = mapM_ (listener . Wrote) . globalNames

globalNames :: (Data a) => a -> Set Name
globalNames code
  | Just name@(Name _ NameG {}) <- cast code = Set.singleton name
  | Just (_ :: Name) <- cast code = Set.empty
  | Just (_ :: Lit) <- cast code = Set.empty
  | otherwise = gmapQl (<>) Set.empty globalNames code

spying :: Listener -> Q a -> Q a
spying listener splice = Q (runSpy listener (unQ splice))

runSpy :: Listener -> Spy m a -> m a
runSpy listener (Spy action) = runReaderT action listener

pass :: (Monad m) => m a -> Spy m a
pass = Spy . lift

noting :: (Quasi m) => Question -> m a -> Spy m a
noting question action = Spy (ask >>= \listener -> lift (qRunIO (listener question) >> action))

instance (Quasi m) => MonadIO (Spy m) where
  liftIO = qRunIO

instance (Quasi m) => Quasi (Spy m) where
  qReify name = do
    info <- noting (About name) (qReify name)
    case info of
      ClassI {} -> noting Instances (pure info)
      FamilyI {} -> noting Instances (pure info)
      _ -> pure info
  qReifyFixity name = noting (About name) (qReifyFixity name)
  qReifyType name = noting (About name) (qReifyType name)
  qReifyRoles name = noting (About name) (qReifyRoles name)
  qReifyConStrictness name = noting (About name) (qReifyConStrictness name)
  qReifyInstances name types = noting Instances (qReifyInstances name types)
  qReifyAnnotations target = case target of
    AnnLookupName name -> noting (About name) (qReifyAnnotations target)
    AnnLookupModule _ -> noting (Untracked "reads a module's annotations") (qReifyAnnotations target)
  qReifyModule = noting (Untracked "calls reifyModule") . qReifyModule
  qGetDoc = noting (Untracked "calls getDoc") . qGetDoc
  qAddCorePlugin = noting (Untracked "calls addCorePlugin") . qAddCorePlugin
  qAddForeignFilePath language = noting (Untracked "adds foreign code") . qAddForeignFilePath language
  qRunIO = noting (Untracked "calls runIO") . qRunIO

  qRecover handler action =
    Spy (ReaderT (\listener -> qRecover (runSpy listener handler) (runSpy listener action)))
  qAddTopDecls declarations =
    Spy (ReaderT (\listener -> qRunIO (noteNames listener declarations) >> qAddTopDecls declarations))
  qAddModFinalizer finalizer =
    Spy (ReaderT (\listener -> qAddModFinalizer (spying listener finalizer)))

  -- GHC rebuilds a module when the exports of any import change, so this needs no note.
  qLookupName isType = pass . qLookupName isType

  -- GHC watches the file.
  qAddDependentFile = pass . qAddDependentFile

  -- These depend only on the module's own source and flags.
  qNewName = pass . qNewName
  qReport isError = pass . qReport isError
  qLocation = pass qLocation
  qGetPackageRoot = pass qGetPackageRoot
  qAddTempFile = pass . qAddTempFile
  qGetQ = pass qGetQ
  qPutQ = pass . qPutQ
  qIsExtEnabled = pass . qIsExtEnabled
  qExtsEnabled = pass qExtsEnabled
  qPutDoc place = pass . qPutDoc place
