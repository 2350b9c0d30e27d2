"""The plugin's rules, each with the change that takes it out and a case that should then fail."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from labkit.haskell.splice_plugin.library import SOURCES, plugin_flags
from labkit.toolchains.ghc import Ghc
from splice_edits.builds import Project
from splice_edits.sessions import Checked, Reloaded


@dataclass(frozen=True)
class Mutant:
    rule: str
    case: str
    module: str
    old: str
    new: str
    is_split: bool = False
    is_woken: bool = False
    kind: type[Project] = Project

    def build(self, ghc: Ghc, folder: Path) -> list[str]:
        """The flags that load it."""
        shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
        path = folder / f"{self.module}.hs"
        text = path.read_text("utf-8")
        assert text.count(self.old) == 1, f"the plugin no longer has the rule {self.rule!r}"
        path.write_text(text.replace(self.old, self.new), "utf-8")
        return plugin_flags(ghc, sources=folder, optimisation="-O0")


def _rule(rule: str, case: str, module: str, old: str, new: str = "") -> Mutant:
    return Mutant(rule, case, f"SpliceInputs/{module}", old, new)


def _keeping(
    rule: str, case: str, module: str, old: str, new: str = "", *, is_split: bool = False
) -> Mutant:
    return Mutant(rule, case, f"SpliceInputs/{module}", old, new, is_split, is_woken=True)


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
    Mutant(
        "untrue files go in GHCi",
        "value",
        "SpliceInputs/Watch",
        "mapM_ removePathForcibly untrue",
        "pure ()",
        kind=Reloaded,
    ),
    Mutant(
        "-fno-code records what splices read",
        "value",
        "SpliceInputs/Finish",
        "addUsages usages bare",
        "bare",
        kind=Checked,
    ),
    _keeping("own code", "value", "Keep", "    writeCode sink guts\n"),
    _keeping("own types", "constructor-order", "Keep", "(mi_decls bare))", "[])"),
    _keeping("own flags", "own-flags", "Keep", '("its flags", flags)', '("its flags", code)'),
    _keeping("what is imported", "inlined", "Keep", 'uses", imported)', 'uses", code)'),
    _keeping("rules below", "rule-for-a-type", "Keep", 'it", rules)', 'it", code)'),
    _keeping(
        "what a local package declares",
        "inlined",
        "Imported",
        " <|> lookupModuleEnv (inPlace libraries) home",
        is_split=True,
    ),
    _keeping(
        "a local package's rules",
        "rule-for-a-type",
        "Imported",
        " ++ moduleEnvElts (inPlace libraries)",
        is_split=True,
    ),
    _keeping("literals", "call-stack", "Desugared", "'l' >> write writer value", "'l'"),
    _keeping("which local", "shadowing", "Desugared", " >> write writer position"),
    _keeping(
        "types in code",
        "only-a-type",
        "Desugared",
        "write writer . toIfaceType . tidyType (renaming scope)",
        "const (pure ())",
    ),
    _keeping("own rules", "rules", "Desugared", "(idCoreRules name)", "[]"),
    _keeping("the optimiser's warnings", "optimiser-warning", "Finish", "unless isNoisy ", "id "),
    _keeping("a receipt is for its files", "value", "Receipt", "files == [found]", "True"),
    _keeping(
        "the interface is renewed",
        "fixity",
        "Keep",
        "True iface Nothing",
        "True iface (Just (mi_iface_hash (mi_final_exts iface)))",
    ),
]
