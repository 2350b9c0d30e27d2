module Session (Session (..), Checked (..), Ide, runIde, reload) where

import Control.Monad.State.Strict (StateT, execStateT, gets, modify')
import qualified Data.Map.Strict as Map
import qualified Data.Set as Set

data Checked = Checked {version :: !Int, symbols :: !(Set.Set Int)}

data Session = Session {modules :: Map.Map FilePath Checked, diagnostics :: !Int}

type Ide = StateT Session IO

runIde :: Ide () -> IO Session
runIde action = execStateT action (Session Map.empty 0)

modifyModules :: (Map.Map FilePath Checked -> Map.Map FilePath Checked) -> Ide ()
modifyModules change = do
  known <- gets modules
  modify' (\session -> session {modules = change known})

check :: Int -> [Int] -> Checked
check number source = Checked number (Set.fromList source)

reload :: FilePath -> Int -> [Int] -> Ide ()
reload path number source = do
  let checked = check number source
      unused = Set.size (Set.filter (\symbol -> symbol `mod` 101 == 0) (symbols checked))
  modify' (\session -> session {diagnostics = diagnostics session + unused})
  modifyModules (Map.insert path checked)
