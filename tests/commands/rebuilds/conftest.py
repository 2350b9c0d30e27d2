import pytest

# Spliced and Apart splice Gen, which calls Helper. Spliced also imports Leaf, which no splice uses.
SOURCES = {
    "lib/Helper.hs": "module Helper (size) where\nsize :: Int\nsize = 1\n",
    "lib/Gen.hs": (
        "{-# LANGUAGE TemplateHaskell #-}\nmodule Gen where\nimport Helper\n"
        "import Language.Haskell.TH\ngen :: Q Exp\ngen = litE (integerL (toInteger size))\n"
    ),
    "lib/Data/Leaf.lhs": (
        "The module Nothing (here) is prose.\n\n> module Data.Leaf (leaf) where\n"
        "> leaf :: Int\n> leaf = 2\n"
    ),
    "lib/Spliced.hs": (
        "{-# LANGUAGE TemplateHaskell, CPP #-}\nmodule Spliced where\nimport Gen\n"
        "#if 1\nimport Data.Leaf\n#else\nimport Apart\n#endif\n"
        "spliced :: Int\nspliced = $gen + leaf\n"
    ),
    "lib/Apart.hs": (
        "{-# LANGUAGE TemplateHaskell #-}\nmodule Apart where\nimport Gen\n"
        "apart :: Int\napart = $gen\n"
    ),
    "more src/Even.hs": (
        "module Even where\nimport {-# SOURCE #-} Odd\n"
        "isEven :: Int -> Bool\nisEven n = n == 0 || isOdd (n - 1)\n"
    ),
    "more src/Odd.hs-boot": "module Odd where\nisOdd :: Int -> Bool\n",
    "more src/Odd.hs": (
        "module Odd where\nimport Even\nisOdd :: Int -> Bool\nisOdd n = n /= 0 && isEven (n - 1)\n"
    ),
    "app/Main.hs": "import Spliced\nimport Odd\nmain :: IO ()\nmain = print (isOdd spliced)\n",
}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my pröject"
    for name, text in SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
