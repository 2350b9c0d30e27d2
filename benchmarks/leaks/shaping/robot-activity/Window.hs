module Window (Window (..), emptyWindow, insert, occupancy) where

import qualified Data.Set as Set

-- | The ticks at which something happened, within a sliding span.
data Window = Window
  { spanOf :: !Int
  , latest :: !(Maybe Int)
  , ticks :: !(Set.Set Int)
  }

emptyWindow :: Int -> Window
emptyWindow size = Window size Nothing Set.empty

insert :: Int -> Window -> Window
insert tick window =
  window
    { latest = Just (maybe tick (max tick) (latest window))
    , ticks = Set.insert tick (Set.dropWhileAntitone (<= tick - spanOf window) (ticks window))
    }

occupancy :: Window -> Double
occupancy window = fromIntegral (Set.size (ticks window)) / fromIntegral (spanOf window)
