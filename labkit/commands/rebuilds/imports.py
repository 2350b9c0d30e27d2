"""The module graph, from `ghc -M` with the very arguments that the build used."""

import re
from collections.abc import Iterator

import pandas as pd

from labkit.commands.rebuilds.working_copy import Build, Make, WorkingCopy
from labkit.measure.experiment import Harness

_RULE = re.compile(r"^(\S.*?) : (.+)$", re.M)
_PRODUCT = re.compile(r"\.(?:\w+_)?(?:o|hi)(-boot)?$")
_FOR_OUTPUT = ("--make", "-no-link", "-dynamic-too")


def without_output(make: Make) -> list[str]:
    """The call's arguments, less its mode and what it links."""
    after_o = {place + 1 for place, word in enumerate(make.words) if word == "-o"}
    return [
        word
        for place, word in enumerate(make.words)
        if word not in (*_FOR_OUTPUT, "-o") and place not in after_o and not word.endswith(".o")
    ]


def read_imports(copy: WorkingCopy, build: Build, harness: Harness) -> pd.DataFrame:
    """A row per import within the project: the `file` of each side, across packages too."""
    sources: dict[str, str] = {}
    needs = []
    compiled = set(build.compiled["file"])
    for make in (make for make in build.makes if len(make.compiled)):
        for target, need in _rules(copy, make, harness):
            if need in compiled:
                sources[_stem(target)] = need
            elif _PRODUCT.search(need):
                needs.append((_stem(target), _stem(need)))
    # Stack installs each package before the next is built, in a folder named after its unit.
    installed = {
        f"{unit}/{module.replace('.', '/')}": file
        for module, file, unit in build.compiled[["module", "file", "unit"]].to_numpy()
        if unit
    }

    def source_of(stem: str) -> str | None:
        parts = stem.split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return sources.get(stem) or next(filter(None, map(installed.get, endings)), None)

    found = ((source_of(upper), source_of(lower)) for upper, lower in needs)
    pairs = dict.fromkeys(pair for pair in found if all(pair))
    return pd.DataFrame(list(pairs), columns=["file", "imported"])


def _stem(product: str) -> str:
    return _PRODUCT.sub(lambda suffix: suffix[1] or "", product)


def _rules(copy: WorkingCopy, make: Make, harness: Harness) -> Iterator[tuple[str, str]]:
    makefile = copy.home / "imports.mk"
    makefile.write_text("")
    words = [*without_output(make), "-M", "-include-pkg-deps", "-dep-suffix", ""]
    copy.builds.run(harness, [copy.ghc.executable, *words, "-dep-makefile", makefile], make.folder)
    for rule in _RULE.findall(makefile.read_text("utf-8", "replace")):
        target, need = (
            copy.builds.relative(make.folder, path.replace("\\ ", " ")) for path in rule
        )
        yield target, need
