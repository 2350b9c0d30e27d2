module Timer (Timer (..), fresh, record, deviation) where

data Timer = Timer
  { count :: !Int
  , slowest :: !Double
  , moments :: !(Double, Double)
  }

fresh :: Timer
fresh = Timer 0 0 (0, 0)

record :: Double -> Timer -> Timer
record seconds timer =
  Timer
    { count = count timer + 1
    , slowest = max seconds (slowest timer)
    , moments = advance (count timer + 1) seconds (moments timer)
    }

-- | One step of Welford's method.
advance :: Int -> Double -> (Double, Double) -> (Double, Double)
advance n x (mean, squares) = (mean', squares')
  where
    mean' = mean + (x - mean) / fromIntegral n
    squares' = squares + (x - mean) * (x - mean')

deviation :: Timer -> Double
deviation timer = sqrt (snd (moments timer) / fromIntegral (count timer - 1))
