"""The folder in which the user stands, copied for a program that is run more than once."""

from collections.abc import Sequence
from pathlib import Path

from labkit.files import file_sha256
from labkit.project.snapshot import Snapshot
from labkit.project.workplace import Workplace, stand_in_for, surroundings_of, words_and_scripts


class WorkingFolder:
    """Has the project's files too, and any that `arguments` name. Those lead to the copies."""

    def __init__(self, program: Path, arguments: Sequence[str], snapshot: Snapshot | None) -> None:
        own = Path.cwd()
        self._workplace = Workplace(own)
        self.path, self.mirror = self._workplace.cwd, self._workplace.mirror
        mirrored = list(map(self._workplace.mirrored, arguments))
        self.arguments = [word for word, _ in mirrored]
        self._snapshot = snapshot  # whose files last only as long as it does
        self._files = surroundings_of(own, words_and_scripts(arguments, []), snapshot, [program])
        copied = (own, snapshot.folder if snapshot else own)
        for path in (path for _, path in mirrored if path and path not in copied):
            self._files |= stand_in_for(path)
        if snapshot:
            self._files |= snapshot.originals

    def reset(self) -> None:
        """To how it was before any run."""
        self._workplace.reset(self._files)

    def contents(self) -> dict[str, str]:
        """Every path in the copy, with a hash for each file that was written since `reset`."""
        found = {}
        for path in self.mirror.root.rglob("*"):
            is_written = path.is_file() and self.mirror.has_changed(path)
            found[self.mirror.unmirrored(str(path))] = file_sha256(path) if is_written else ""
        return found
