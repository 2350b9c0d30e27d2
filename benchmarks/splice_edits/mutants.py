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


def _rule(rule: str, case: str, module: str, old: str, new: str = "") -> Mutant:
    return Mutant(rule, case, f"SpliceInputs/{module}", old, new)


MUTANTS = [
    _rule("mentions are followed", "value", "CoreHash", "(Set.insert key)", "id"),
    _rule("locals count by position", "shadowing", "CoreHash", " >> write writer position"),
    _rule("a constructor's tag", "constructor-order", "CoreHash", "(dataConTag made, ", "((), "),
    _rule("an instance's methods", "classes", "CoreHash", " >> write writer (position, hash)"),
    _rule("IO by type", "local-state", "Effects", "uniqSetAny isWorld", "const False"),
    _rule("untrue files go", "value", "Producer", "(removeUntrue table)", "(const (pure ()))"),
    _rule(
        "optimised code counts",
        "optimised-code",
        "Producer",
        "(Map.unionWith (<>) written optimised)",
        "written",
    ),
    _rule("instances' heads", "reify-instances", "Surroundings", "spelled, heads,", "spelled,"),
    _rule(
        "instances of imports",
        "reify-instances",
        "Surroundings",
        "[Key place importsRow | place <- imports]",
        "[]",
    ),
    _rule("instances below a splice", "unifying-instance", "Consumer", " ++ instances"),
    _rule(
        "warnings",
        "untyped/spelled/deprecated",
        "Compat",
        "(mi_warns iface, mi_complete_matches iface, mi_defaults iface)",
        "()",
    ),
    _rule("reify", "reify", "Spy", "noting (About name) (qReify name)", "pass (qReify name)"),
    _rule(
        "reifyRoles", "reify-roles", "Spy", "noting (About name) (qReifyRoles", "pass (qReifyRoles"
    ),
    _rule("reifyInstances", "reify-instances", "Spy", "noting Instances (qReifyI", "pass (qReifyI"),
    _rule("finalizers", "finalizer", "Spy", "(spying listener finalizer)", "finalizer"),
    _rule("names in a result", "typed/quoted/value", "Used", "exact ++ lookedUp", "lookedUp"),
    _rule("names that a result looks up", "typed/spelled/value", "Used", " ++ lookedUp"),
    Mutant(
        "other packages are checked",
        "value",
        "SpliceInputs/Packages",
        "mapM_ (check unit)",
        "mapM_ (const (pure ()) . check unit)",
        is_split=True,
    ),
]
