"""The text of one generated module."""

from collections import Counter
from dataclasses import dataclass

from labkit.haskell.edits import Edit

_STEP_LINES = 8


@dataclass(frozen=True)
class ModulePlan:
    """`calls` are the ordinary imports. `helper` is the import whose splices this module runs."""

    name: str
    number: int
    lines: int
    calls: tuple[str, ...]
    optional_import: str
    is_helper: bool = False
    helper: str | None = None
    dependent_file: str | None = None

    @property
    def imports(self) -> tuple[str, ...]:
        return (*self.calls, self.helper) if self.helper else self.calls


def module_source(plan: ModulePlan, edits: Counter[Edit]) -> str:
    """The module after each kind of edit has been made that many times."""
    unedited = _sections(plan, Counter(), steps=0)
    steps = max(1, round((plan.lines - unedited.count("\n")) / _STEP_LINES))
    return _sections(plan, edits, steps) + " " * edits[Edit.WHITE_SPACE]


def _sections(plan: ModulePlan, edits: Counter[Edit], steps: int) -> str:
    sections = [
        _head(plan, edits),
        _types(edits),
        _functions(plan, edits, steps),
        *(_step(plan.number, index) for index in range(steps)),
        _helpers(plan, edits) if plan.is_helper else "",
        _splices(plan) if plan.helper else "",
        _additions(edits),
    ]
    return "\n".join(section for section in sections if section)


def _head(plan: ModulePlan, edits: Counter[Edit]) -> str:
    exports = [
        "Item (..)",
        "Config (..)",
        "Measure (..)",
        "base",
        "seed",
        "score",
        "label",
        "spare",
    ]
    exports += [f"extra{index}" for index in range(edits[Edit.EXPORT])]
    imports = ["qualified Data.Map.Strict as Map", *(f"qualified {name}" for name in plan.imports)]
    pragma = ""
    if plan.is_helper:
        pragma = "{-# LANGUAGE TemplateHaskellQuotes #-}\n"
        exports += ["constant", "describe", "embed"]
        imports += ["qualified Language.Haskell.TH.Syntax as TH"]
    if plan.helper:
        pragma = "{-# LANGUAGE TemplateHaskell #-}\n"
        exports += ["spliced", "fieldNames", *(["embedded"] if plan.dependent_file else [])]
    # The optional import takes the place of an empty line, so that no other line moves.
    optional = f"import {plan.optional_import} ()" if edits[Edit.IMPORT] % 2 else ""
    return (
        f"{pragma}-- Revision {edits[Edit.COMMENT]}.\n"
        f"module {plan.name} ({', '.join(exports)}) where\n{optional}\n"
        + "".join(f"import {name}\n" for name in imports)
    )


def _types(edits: Counter[Edit]) -> str:
    fields = "".join(f", option{index} :: Bool" for index in range(edits[Edit.REIFIED_TYPE]))
    return f"""\
data Item = Count !Int | Named String Bool | Series [Int]
  deriving (Eq, Show)

data Config = Config {{limit :: Int, title :: String{fields}}}

class Measure a where
  measure :: a -> Int
  twice :: a -> Int
  twice x = 2 * measure x

instance Measure Item where
  measure = length . show
"""


def _functions(plan: ModulePlan, edits: Counter[Edit], steps: int) -> str:
    # Only the first import is followed all the way down: a splice then runs in linear time.
    first = plan.calls[:1]
    below = [f"{name}.seed n + length ({name}.label n)" for name in first]
    below += [f"{name}.base n + {name}.twice ({name}.Count n)" for name in plan.calls[1:]]
    label_type = "Show a => a -> String" if edits[Edit.SIGNATURE] % 2 else "Int -> String"
    spare = "True" if edits[Edit.ERROR] % 2 else f"n + {edits[Edit.UNREACHED_BODY] + 1}"
    return f"""\
base :: Int -> Int
base n = n * {plan.number % 7 + 2} + {edits[Edit.BODY] + 1}

seed :: Int -> Int
seed n = {" + ".join(["base n", "step0 (Count n) n", *below])}

score :: Item -> Int
score item = sum [step item 3 | step <- [{", ".join(f"step{index}" for index in range(steps))}]]

label :: {label_type}
label x = "{plan.name} " ++ show x

spare :: Int -> Int
spare n = {spare}
"""


def _step(number: int, index: int) -> str:
    k = (number + index) % 9 + 1
    bodies = (
        f"""\
  Count x | x > {k} -> sum [y * n | y <- [1 .. x], odd y]
  Named text flag -> if flag then length (words text) else measure item
  Series xs -> Map.foldr (+) {k} (Map.fromListWith (+) (zip xs [n ..]))
  _ -> n + {k}""",
        f"""\
  Count x -> foldr (\\y total -> total * {k} + y) n (take 4 (iterate (`div` 2) x))
  Named text True -> maybe {k} fst (lookup text [("low", (n, 'l')), ("high", (n + 1, 'h'))])
  Named text False -> length (filter (/= ' ') text) * n
  Series xs -> maximum ({k} : map (subtract n) xs)""",
        f"""\
  Series (x : rest) | item /= Count x -> x + step{index} (Series rest) (n + {k})
  Series _ -> n
  Named text _ -> Map.size (Map.fromList (zip text (repeat n)))
  Count x -> let (q, r) = x `divMod` {k} in q * n + r + twice item""",
    )
    return f"""\
-- Rule {index} of this module.
step{index} :: Item -> Int -> Int
step{index} item n = case item of
{bodies[index % len(bodies)]}
"""


def _helpers(plan: ModulePlan, edits: Counter[Edit]) -> str:
    total = " + ".join(["seed n", *(f"{name}.seed n" for name in plan.calls[1:])])
    return f"""\
constant :: Int -> TH.Q TH.Exp
constant n = let value = {total} + {edits[Edit.HELPER]} in [|abs value|]

describe :: TH.Name -> TH.Q [TH.Dec]
describe record = do
  TH.TyConI (TH.DataD _ _ _ _ [TH.RecC _ fields] _) <- TH.reify record
  names <- TH.lift [TH.nameBase field | (field, _, _) <- fields]
  let name = TH.mkName "fieldNames"
      signature = TH.SigD name (TH.AppT TH.ListT (TH.ConT ''String))
  pure [signature, TH.ValD (TH.VarP name) (TH.NormalB names) []]

embed :: FilePath -> TH.Q TH.Exp
embed path = TH.addDependentFile path >> TH.runIO (readFile path) >>= TH.lift . length . words
"""


def _splices(plan: ModulePlan) -> str:
    record = f"{plan.calls[0]}.Config" if plan.calls else "Config"
    text = f"""\
{plan.helper}.describe ''{record}

spliced :: Int
spliced = $({plan.helper}.constant {plan.number % 5 + 1})
"""
    if plan.dependent_file:
        text += f'\nembedded :: Int\nembedded = $({plan.helper}.embed "{plan.dependent_file}")\n'
    return text


def _additions(edits: Counter[Edit]) -> str:
    exports = [
        f"extra{index} :: Int\nextra{index} = {index}\n" for index in range(edits[Edit.EXPORT])
    ]
    instances = [
        f"instance Measure {name} where\n  measure _ = 1\n"
        for name in ("Bool", "Char", "Int")[: edits[Edit.INSTANCE] % 4]
    ]
    return "\n".join([*exports, *instances])
