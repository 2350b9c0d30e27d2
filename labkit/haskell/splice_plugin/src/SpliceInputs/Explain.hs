-- | One line about a module, under -v2 or SPLICE_INPUTS_EXPLAIN.
module SpliceInputs.Explain (explain) where

import Control.Monad (when)
import GHC.Plugins
import GHC.Utils.Error (logInfo)
import System.Environment (lookupEnv)

explain :: HscEnv -> ModSummary -> String -> IO ()
explain env summary news = do
  isAsked <- any (/= "") <$> lookupEnv "SPLICE_INPUTS_EXPLAIN"
  when (isAsked || verbosity (hsc_dflags env) >= 2) . logInfo (hsc_logger env) . text $
    "SpliceInputs: " ++ moduleNameString (ms_mod_name summary) ++ " " ++ news
