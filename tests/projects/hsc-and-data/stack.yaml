resolver: ghc-8.0.2
