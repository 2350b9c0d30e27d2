"""The user's own source folder as a workspace. All work is done on a copy."""

from collections.abc import Sequence
from pathlib import Path

from labkit.errors import InputError, MeasurementError
from labkit.haskell.generator import MAX_MODULES
from labkit.haskell.module_graph import ModuleGraph, describe_cycle
from labkit.lsp.protocol import Workspace
from labkit.project.snapshot import Snapshot
from labkit.scratch import Scratch
from labkit.studies.recompilation.engine.compiler import Source
from labkit.studies.recompilation.engine.worker_process import Reply, Worker, WorkerProgram

_NAMES_SHOWN = 5


def survey(
    program: WorkerProgram, snapshot: Snapshot, folder: Path, flags: Sequence[str]
) -> tuple[Workspace, ModuleGraph, set[str]]:
    """The workspace in `folder`, a copy of `snapshot`, its module graph, and those that may splice.

    Programs (modules named Main) are left out: nothing imports them, and there may be several.
    """
    for name in snapshot.sources(".lhs", ".hsc"):
        raise InputError(f"{name} needs a preprocessor. Convert it to a .hs file first.")
    sources = snapshot.sources(".hs")
    if len(sources) > MAX_MODULES:
        raise InputError(f"The project has over {MAX_MODULES} modules. Name a part of it.")
    with Scratch() as scratch:
        worker = Worker(program, folder, flags, scratch)
        try:
            _require_start(worker)
            paths, headers = _read_headers(worker, folder, sources)
            outside = {name for each in headers.values() for name in each["imports"]} - set(paths)
            missing = worker.ask("imports", "unknown-modules", *sorted(outside))["result"]
        finally:
            worker.kill()
    if not paths:
        raise InputError("The project has no .hs file but programs. Name a library's folder.")
    if missing:
        more = len(missing) - _NAMES_SHOWN
        raise InputError(
            f"The project imports {', '.join(missing[:_NAMES_SHOWN])}"
            + (f" and {more} more" if more > 0 else "")
            + ", which neither it nor a package of this GHC has. Add their sources to the folder."
        )
    graph = ModuleGraph({module: header["imports"] for module, header in headers.items()})
    for cycle in graph.cycles.values():
        raise InputError(f"The project has an {describe_cycle(cycle)}. Break it first.")
    splicing = {module for module, header in headers.items() if header["may_splice"]}
    return Workspace(folder, paths, tuple(flags)), graph, splicing


def _require_start(worker: Worker) -> None:
    try:
        worker.ask("starting", "unknown-modules")
    except MeasurementError as error:
        raise InputError(f"GHC refused to start; check ghc_flags. {error}") from None


def _read_headers(
    worker: Worker, folder: Path, sources: list[str]
) -> tuple[dict[str, str], dict[str, Reply]]:
    paths: dict[str, str] = {}
    headers: dict[str, Reply] = {}
    for path in sources:
        header = worker.ask(
            path, "header", path, Source.of(path, (folder / path).read_bytes()).text
        )
        if "failed" in header:
            _, line, _, text = header["messages"][0]
            raise InputError(f"{path}, line {line}: {text}. Mend it, or set ghc_flags.")
        module = header["name"]
        if module == "Main":
            continue
        if module in paths:
            raise InputError(f"{paths[module]} and {path} are both {module}. Keep one of them.")
        if header["boot_imports"]:
            raise InputError(
                f"{path} has a SOURCE import. Projects with hs-boot are not supported."
            )
        paths[module], headers[module] = path, header
    return paths, headers
