"""The HLS study's scripts, with servers as their variants."""

import shutil
import weakref
from collections.abc import Sequence
from functools import partial

from labkit.commands.ide import projects
from labkit.commands.ide.facts import COLD_START, IdeFacts, ServerFacts
from labkit.commands.ide.result import NO_SERVER
from labkit.commands.ide.scripts import ending_of, named_scripts
from labkit.commands.ide.settings import IdeSettings, without_folders
from labkit.errors import InputError
from labkit.files import file_sha256, repr_sha256
from labkit.lsp.edited_project import EditedProject
from labkit.lsp.facts import edited_files, project_facts
from labkit.lsp.measuring import METRICS, measure
from labkit.lsp.playing import Script
from labkit.lsp.servers import Server, identify
from labkit.lsp.settings import SIZES
from labkit.lsp.stage import Conditions, Stage
from labkit.measure.experiment import Benchmark, Variant
from labkit.measure.plans import Archive, Experiment
from labkit.project.cradle import provide_cradle
from labkit.project.project import Project, split_options
from labkit.running.command_lines import files_named, split_command
from labkit.scratch import Scratch
from labkit.toolchains.ghc import find_ghc


def make_plan(settings: IdeSettings) -> Experiment | Archive:
    if not settings.servers:
        return Archive(facts=IdeFacts(), products={"no-server.txt": f"{NO_SERVER}\n".encode()})
    commands = [split_command(command) for command in settings.servers]
    labels = _labels(settings)
    commits = _one_each(settings.commits, "--commit", len(commands))
    folder = settings.own_folder
    flags = split_options(settings.ghc_options)
    own = Project.open(folder, ghc=settings.ghc, flags=flags) if folder else None
    project = _private_copy(settings, own)
    cradle = provide_cradle(project.workspace.folder, project.workspace.paths, flags)
    chosen = projects.modules_named(project, folder, settings.edits)
    played = dict(named_scripts(settings, project, chosen))
    opened = list(dict.fromkeys(module for each in played.values() for module in each.modules))
    projects.require_utf_8(project, opened)
    servers = dict(zip(labels, map(identify, commands), strict=True))

    choice = own.compiler_choice if own else settings.ghc or shutil.which("ghc")
    ghc = find_ghc(choice) if choice else None
    conditions = Conditions(
        project=project,
        is_private=bool(own and own.snapshot.lent),
        opened=opened,
        ghc=None if choice == shutil.which("ghc") else ghc,
        configuration={"plugin": {name: {"globalOn": False} for name in settings.plugins_off}},
        patience_s=settings.patience_s,
        quiet_s=settings.quiet_s,
    )
    described = [
        _server_facts(label, server, command, commit)
        for (label, server), command, commit in zip(
            servers.items(), settings.servers, commits, strict=True
        )
    ]
    hashes = {label: _hash(words) for label, words in zip(labels, commands, strict=True)}
    workload = repr_sha256((project.digest, played))[:32]
    stages = {
        label: Stage(server, conditions, (label, hashes[label], workload, settings.identity()))
        for label, server in servers.items()
    }
    return Experiment(
        benchmarks=[
            _benchmark(name, script, ending_of(script, project, opened, settings.kind), stages)
            for name, script in played.items()
        ],
        metrics=METRICS,
        rounds=settings.rounds or SIZES[settings.scale].rounds,
        warmups=0,  # each server has filled its cache before its first trial
        when_finished=[stage.clear for stage in stages.values()],
        inputs={
            "the project or its edits": workload,
            **{f"the server {label}": digest for label, digest in hashes.items()},
        },
        toolchains={ghc.label: ghc.build} if ghc else {},
        facts=IdeFacts(
            servers=described,
            project=project_facts(project),
            cradle=cradle,
            kind=settings.kind,
            files=edited_files(project, opened),
            edited={name: list(script.modules) for name, script in played.items()},
        ),
    )


def _private_copy(settings: IdeSettings, own: Project | None) -> EditedProject:
    scratch = Scratch()
    if own:
        project = projects.own_project(own, scratch.path)
    else:
        project = projects.generated_project(settings.shape(), scratch.path)
    weakref.finalize(project, scratch.__exit__)
    return project


def _benchmark(name: str, script: Script, ending: Script, stages: dict[str, Stage]) -> Benchmark:
    is_cold = name == COLD_START
    variants = [
        Variant(label, partial(measure, stage, script, ending, is_cold=is_cold))
        for label, stage in stages.items()
    ]
    return Benchmark(name, variants, {"start": "cold" if is_cold else "warm"})


def _labels(settings: IdeSettings) -> list[str]:
    labels: list[str] = []
    given = _one_each(settings.labels, "--label", len(settings.servers))
    for number, (label, command) in enumerate(zip(given, settings.servers, strict=True), start=1):
        name = label or without_folders(command)
        labels.append(f"{name} (#{number})" if name in labels else name)
    return labels


def _one_each(values: Sequence[str], flag: str, servers: int) -> Sequence[str | None]:
    if values and len(values) != servers:
        raise InputError(f"Give {flag} once for each --server, or not at all.")
    return values or [None] * servers


def _server_facts(label: str, server: Server, command: str, commit: str | None) -> ServerFacts:
    return ServerFacts(
        label=label,
        command=without_folders(command),
        added_flags=list(server.added_flags),
        version=server.version,
        commit=commit,
        compiler=server.compiler and f"GHC {server.compiler}",
    )


def _hash(words: Sequence[str]) -> str:
    return repr_sha256([file_sha256(path) for path in files_named(words).values()])[:32]
