"""CMD, and the copy of the project in which every variant runs it."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from labkit.project import mentions
from labkit.project.mirror import Original
from labkit.project.project import Project
from labkit.project.snapshot import Snapshot
from labkit.project.workplace import Workplace, needed_from, words_and_scripts


class Command:
    """`words` name no path of the checkout: each leads to a copy."""

    def __init__(self, words: Sequence[str], working_tree: Project) -> None:
        self._tree = working_tree.snapshot
        self.workplace = Workplace(self._tree.folder)
        self._mentioned = words_and_scripts(words, [self._tree.folder, Path.cwd()])
        spellings = {self._tree.top or self._tree.folder, working_tree.path}
        checkout = "|".join(re.escape(str(path)) for path in sorted(spellings))
        self._in_checkout = re.compile(rf"""(?<![\w./-])(?:{checkout})(?![\w.-])[^\s'";|&<>()]*""")
        self.words = [self._led_to_copies(word) for word in words]

    @property
    def names(self) -> set[str]:
        """Of whatever it or its scripts may start."""
        return {*self.words, *mentions.names_in(self._mentioned)}

    def files_for(self, variant: Snapshot, programs: Iterable[Path]) -> dict[Path, Original]:
        """The variant's, and those that only the working tree has, such as a new input."""
        ignored = needed_from(self._tree.folder, self._mentioned, variant, programs)
        return {**ignored, **self._tree.originals, **variant.originals}

    def _led_to_copies(self, word: str) -> str:
        flag, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
        if self._in_checkout.match(value) and os.path.exists(os.path.dirname(value.rstrip("/"))):
            return flag + equals + self._fixed(value)
        # A file that the project lacks is looked for where the user stands.
        is_there = os.path.isfile(value) or ("/" in value and os.path.exists(value))
        if is_there and not os.path.exists(self._tree.folder / value):
            return flag + equals + self._fixed(value)
        return self._in_checkout.sub(lambda found: self._fixed(found[0]), word)

    def _fixed(self, path: str) -> str:
        """The same in every variant."""
        own = Path(os.path.realpath(path))
        return str(self.workplace.fixed_copy(own, self._tree)) + ("/" if path.endswith("/") else "")
