"""Build a project's programs, starting from the nearest build that was kept."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from labkit.errors import InputError
from labkit.files import file_sha256, folder_sha256, repr_sha256
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError
from labkit.project.build_folder import BuildError, BuildFolder, GhcCall
from labkit.project.interfaces import interfaces_after
from labkit.project.kept_builds import BuildRecord, KeptBuild, Shelf, open_shelf
from labkit.project.layout import Component, Layout
from labkit.project.programs import DOES_NOT_BUILD, Build, Wanted, take_programs
from labkit.project.snapshot import Snapshot, is_build_input
from labkit.project.staleness import Changes, changes_since, outside_versions
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc

_VARIABLES = re.compile(
    r"(GHC|CABAL|STACK|PKG_CONFIG|NIX)_.*|CC|(C|CPP|LD)FLAGS|CPATH|(C_INCLUDE|(LD_)?LIBRARY)_PATH"
)
_PRODUCTS = (".hi", ".o", ".dyn_hi", ".dyn_o", ".p_hi", ".p_o")


@dataclass(frozen=True, kw_only=True)
class Builder:
    """A failure is a `TrialError`, and is never kept, since it may not recur."""

    snapshot: Snapshot
    layout: Layout
    ghc: Ghc
    flags: Sequence[str]
    link_flags: Sequence[str]
    profiled: bool
    wanted: Wanted
    command: str | None
    harness: Harness
    destination: Path

    def from_nothing(self) -> Build:
        """Neither uses the cache nor adds to it."""
        with Scratch() as home:
            return self._make(self._folder(home), None)[0]

    def with_cache(self) -> Build:
        with open_shelf(self._shelf_key()) as shelf:
            copy = self._folder(shelf.work)
            kept = [(each, self._changes(each, copy)) for each in shelf.builds()]
            kept.sort(key=lambda pair: len(pair[1].files))
            for each, changes in kept:
                if not changes and self._serves(each):
                    each.mark_used()
                    return replace(self._take(each.record, each.folder, copy), is_reused=True)
            return self._make_and_keep(shelf, copy, kept)

    def _make_and_keep(
        self, shelf: Shelf, copy: BuildFolder, kept: Sequence[tuple[KeptBuild, Changes]]
    ) -> Build:
        """`kept` has the nearest build first."""
        base = None
        for each, changes in kept:
            if self.layout.is_incremental and not changes.for_all and shelf.start_from(each):
                base = each.record
                _drop_stale_products(base, changes, copy)
                break
        private = _unread(self.snapshot)
        build, record = self._make(copy, base)
        # What a splice read of an ignored file, such as .env, is in the object code.
        if all(map(_is_unread, private)):
            shelf.keep(self._completed(record, copy))
            for each, changes in kept:
                if changes and each.record.versions == record.versions:
                    each.discard()  # the new one supersedes it
        return build

    def _folder(self, home: Path) -> BuildFolder:
        return BuildFolder(home, self.snapshot, self.ghc, self.flags, link_flags=self.link_flags)

    def _shelf_key(self) -> str:
        parts = [
            [str(self.snapshot.folder), self.snapshot.main, self.layout.tool, self.command],
            [self.ghc.build, str(self.ghc.executable), list(self.flags), self.profiled],
            sorted(item for item in os.environ.items() if _VARIABLES.fullmatch(item[0])),
            folder_sha256(Path(__file__).parent, "*.py"),
        ]
        return repr_sha256(parts)[:16]

    def _changes(self, kept: KeptBuild, copy: BuildFolder) -> Changes:
        # A command may read any file, and Stack installs copies of data files.
        installs_data = self.layout.tool == "stack" and bool(kept.record.data_folders)
        return changes_since(kept.record, copy, prose_matters=bool(self.command) or installs_data)

    def _serves(self, kept: KeptBuild) -> bool:
        record = kept.record
        if record.link_flags != list(self.link_flags):
            return False
        if not set(self.wanted.among(record.components)) <= set(record.built):
            return False
        programs = [(kept.folder / path, digest) for path, digest in record.programs.values()]
        folders = [kept.folder / path for path in record.data_folders.values()]
        is_whole = all(path.is_file() and file_sha256(path) == digest for path, digest in programs)
        return is_whole and all(map(Path.exists, folders))

    def _take(self, record: BuildRecord, home: Path, copy: BuildFolder) -> Build:
        keys = {self._key(each) for each in self.wanted.among(record.components)}
        programs = {key: each for key, each in record.programs.items() if key in keys}
        chosen = record.model_copy(update={"programs": programs})
        return take_programs(chosen, home, copy.home, self.destination)

    def _key(self, component: Component) -> str:
        return component.target if self.layout.builds_apart else component.name

    def _make(self, copy: BuildFolder, base: BuildRecord | None) -> tuple[Build, BuildRecord]:
        how = "on a kept build" if base else "from nothing"
        print(f"Building with {self.ghc.label} and {self.layout.tool}, {how}", file=sys.stderr)
        copy.set_up(self.layout.calls)
        copy.write(self.snapshot, base.versions if base else {})
        self.layout.forget(copy)
        try:
            components = self.layout.components(copy, self.harness)
            elapsed_s, programs, errors, calls = self._run_commands(copy, components)
            data_folders = self.layout.data_folders(copy, self.harness)
        except TrialError as error:
            raise self._failure(error) from None
        if self.command:
            components = [Component("exe", name, name) for name in programs]
        record = BuildRecord(
            versions=dict(self.snapshot.versions),
            commit=self.snapshot.commit,
            outside={},
            link_flags=list(self.link_flags),
            interfaces=interfaces_after(copy, calls, base.interfaces if base else {}),
            is_optimised=not calls or any(call.is_optimised for call in calls),
            components=components,
            built=[each for each in components if self._key(each) in programs],
            programs={
                key: (os.path.relpath(path, copy.home), file_sha256(path))
                for key, path in programs.items()
            },
            data_folders={
                name: os.path.relpath(path, copy.home)
                for name, path in data_folders.items()
                if path.is_dir()
            },
        )
        build = self._take(record, copy.home, copy)
        return replace(build, elapsed_s=None if base else elapsed_s, errors=errors), record

    def _run_commands(
        self, copy: BuildFolder, components: Sequence[Component]
    ) -> tuple[float, dict[str, Path], dict[str, TrialError], list[GhcCall]]:
        chosen = [] if self.command else self.wanted.among(components)
        if self.layout.builds_apart and not chosen:
            raise TrialError("", "It has no .cabal file, and no .hs file with a main.")
        elapsed_s, programs, errors, calls = 0.0, {}, {}, []
        for group in [[each] for each in chosen] if self.layout.builds_apart else [chosen]:
            try:
                for argv in self.layout.program_commands(copy, group, profiled=self.profiled):
                    elapsed_s += copy.run(self.harness, argv)
            except TrialError as error:
                if not self.layout.builds_apart:
                    raise
                errors[group[0].target] = error
            calls += (new := copy.take_calls())
            for path in filter(None, (call.program for call in new)):
                programs[group[0].target if self.layout.builds_apart else path.name] = path
        if errors and not programs:
            raise next(iter(errors.values()))
        self._require_programs(chosen, {*programs, *errors})
        return elapsed_s, programs, {k: self._failure(e) for k, e in errors.items()}, calls

    def _require_programs(self, chosen: Sequence[Component], found: set[str]) -> None:
        """Every program is known through the stand-in for GHC, which has added the flags."""
        if self.command and not found:
            raise InputError(
                f"The build linked no program with `ghc --make` of {self.ghc.label}. Make it use "
                "the ghc on the PATH, as `stack build --system-ghc` does."
            )
        for each in (each for each in chosen if self._key(each) not in found):
            raise TrialError(
                "", f"{each.target} was not linked by {self.ghc.label}. Has it a main?"
            )

    def _failure(self, error: TrialError) -> TrialError:
        said = error.stderr + fetching_advice(self.layout, error.stderr)
        failure = BuildError(f"its build {error}" if error.timed_out else DOES_NOT_BUILD, said)
        failure.places = error.places if isinstance(error, BuildError) else ()
        return failure

    def _completed(self, record: BuildRecord, copy: BuildFolder) -> BuildRecord:
        root, environment = copy.mirror.root, copy.environment
        for name in self.snapshot.lent:
            copy.mirror.path(self.snapshot.own_path(name)).unlink(missing_ok=True)
        for log in ("stdout", "stderr", "setup.json"):  # they can hold the environment, or a secret
            (copy.home / log).unlink(missing_ok=True)
        outside = outside_versions(self.snapshot, record.interfaces, root, environment)
        return record.model_copy(update={"outside": outside})


def fetching_advice(layout: Layout, said: str) -> str:
    if "unknown package" in said and (cabal := layout.calls.get("cabal")):
        return f"\nTo fetch packages, first run: {shlex.quote(cabal[0])} update"
    return ""


def _drop_stale_products(record: BuildRecord, changes: Changes, copy: BuildFolder) -> None:
    for path, _ in record.programs.values():
        (copy.home / path).unlink(missing_ok=True)
    for path, interface in record.interfaces.items():
        if interface.has_splices and changes.for_splices:
            for suffix in _PRODUCTS:
                Path(path).with_suffix(suffix).unlink(missing_ok=True)


def _unread(snapshot: Snapshot) -> list[Path]:
    """The lent files that are not source. Their times are set so that any reading will show."""
    paths = [each.source for name, each in snapshot.lent.items() if not is_build_input(name)]
    for path in paths:
        os.utime(path, ns=(0, path.stat().st_mtime_ns))
    return paths


def _is_unread(path: Path) -> bool:
    keeps_times = not os.statvfs(path).f_flag & getattr(os, "ST_NOATIME", 0)
    return keeps_times and path.stat().st_atime_ns == 0
