"""The plugin's rules, each with the change that takes it out and a case that should then fail."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from labkit.haskell.splice_plugin.library import SOURCES


@dataclass(frozen=True)
class Mutant:
    rule: str
    case: str
    module: str
    old: str
    new: str
    is_split: bool = False

    def write(self, folder: Path) -> Path:
        shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
        path = folder / f"{self.module}.hs"
        text = path.read_text("utf-8")
        assert text.count(self.old) == 1, f"the plugin no longer has the rule {self.rule!r}"
        path.write_text(text.replace(self.old, self.new), "utf-8")
        return folder


_HASH, _SPY, _PRODUCER = (f"SpliceInputs/{name}" for name in ("CoreHash", "Spy", "Producer"))

MUTANTS = [
    Mutant("mentions are followed", "value", _HASH, "(Set.insert key)", "id"),
    Mutant("locals count by position", "shadowing", _HASH, " >> write writer position", ""),
    Mutant("a constructor's tag", "constructor-order", _HASH, "(dataConTag made, ", "((), "),
    Mutant("tagToEnum#", "constructor-name", _HASH, "mapM_ (constructor writer) constructors", ""),
    Mutant("strictness", "strictness", _HASH, "(map isBanged (dataConImplBangs made))", "()"),
    Mutant("an instance's methods", "classes", _HASH, " >> expression writer noLocals body", ""),
    Mutant(
        "foreign calls",
        "foreign-import",
        _HASH,
        'giveUp writer "calls foreign code"',
        "pure ()",
    ),
    Mutant("RULES", "new-rule", _PRODUCER, "(hasRules, ", "(False, "),
    Mutant("untrue files go", "value", _PRODUCER, "(removeUntrue table)", "(const (pure ()))"),
    Mutant("instances' heads", "reify-instances", _PRODUCER, "types, heads,", "types,"),
    Mutant(
        "instances of imports",
        "reify-instances",
        _PRODUCER,
        "[Key place instancesName | place <- imports]",
        "[]",
    ),
    Mutant(
        "reify", "reify-nested", _SPY, "noting (About name) (qReify name)", "pass (qReify name)"
    ),
    Mutant(
        "reifyRoles", "reify-roles", _SPY, "noting (About name) (qReifyRoles", "pass (qReifyRoles"
    ),
    Mutant("reifyInstances", "reify-instances", _SPY, "noting Instances (qReifyI", "pass (qReifyI"),
    Mutant("finalizers", "finalizer", _SPY, "(spying listener finalizer)", "finalizer"),
    Mutant(
        "names from mkName",
        "reify-by-spelling",
        "SpliceInputs/Reified",
        " ++ spelledAlike checked asked",
        "",
    ),
    Mutant(
        "other packages are checked",
        "value",
        "SpliceInputs/Packages",
        "mapM_ (check unit)",
        "mapM_ (const (pure ()) . check unit)",
        is_split=True,
    ),
]
