-- | A fingerprint of a module's flags. GHC's own leaves out many that change the code, such as the
-- inliner's thresholds, which then take effect whenever the module is next compiled.
module SpliceInputs.Flags (flagsHash) where

import Data.List (isPrefixOf)
import GHC.Core.Unfold (UnfoldingOpts (..))
import qualified GHC.Data.EnumSet as EnumSet
import GHC.Driver.Config.Parser (initParserOpts)
import GHC.Iface.Recomp.Binary (putNameLiterally)
import GHC.Iface.Recomp.Flags (fingerprintDynFlags, fingerprintOptFlags)
import GHC.Parser.Header (getOptions)
import GHC.Plugins
import GHC.Utils.Fingerprint (Fingerprint, fingerprintFingerprints, fingerprintString)
import System.FilePath (takeExtension)

import SpliceInputs.Arguments (arguments)
import SpliceInputs.Table (tableField)

flagsHash :: HscEnv -> ModSummary -> IO Fingerprint
flagsHash env summary = do
  language <- fingerprintDynFlags env (ms_mod summary) putNameLiterally
  optimiser <- fingerprintOptFlags flags putNameLiterally
  let others = fingerprintString (show (tableField, pragmas, switches, limits flags))
  pure (fingerprintFingerprints [language, optimiser, commandLine, others])
  where
    flags = hsc_dflags env
    pragmas = foldMap optionsIn (ms_hspp_buf summary)
    optionsIn source = map unLoc (snd (getOptions (initParserOpts flags) source (ms_hspp_file summary)))
    switches = (members (generalFlags flags), members (warningFlags flags))

members :: (Enum flag) => EnumSet.EnumSet flag -> [Int]
members = map fromEnum . EnumSet.toList

-- | GHCi's @:set@ changes these with no trace on the command line.
limits :: DynFlags -> [Maybe Int]
limits flags =
  map ($ flags) [specConstrThreshold, specConstrCount, liberateCaseThreshold, floatLamArgs]
    ++ map (Just . ($ flags)) [simplPhases, maxSimplIterations, simplTickFactor, maxWorkerArgs]
    ++ map (Just . ($ unfoldingOpts flags)) inliner
  where
    inliner = [unfoldingCreationThreshold, unfoldingUseThreshold, unfoldingFunAppDiscount, unfoldingDictDiscount]

commandLine :: Fingerprint
commandLine = fingerprintString (show (affectingCode arguments))

-- | Without what to build, how many at once, and how much to say.
affectingCode :: [String] -> [String]
affectingCode ("-jsem" : _ : rest) = affectingCode rest
affectingCode (argument : rest)
  | any (`isPrefixOf` argument) ["-j", "-v"] || isTarget = affectingCode rest
  | otherwise = argument : affectingCode rest
  where
    isTarget = looksLikeModuleName argument || takeExtension argument `elem` [".hs", ".lhs"]
affectingCode [] = []
