"""The HLS study's scripts, with the kind of edit that the user chose."""

import codecs
from collections.abc import Callable, Iterator, Sequence

from labkit.commands.ide.facts import COLD_START, WARM_START
from labkit.commands.ide.settings import IdeSettings, Kind
from labkit.errors import InputError
from labkit.haskell.body_edit import has_body, with_body
from labkit.haskell.source_text import top_level_margin, with_comment, with_export, with_literal
from labkit.lsp.edited_project import EditedProject
from labkit.lsp.playing import Request, Script
from labkit.lsp.scripts import set_1_files, set_2_files
from labkit.lsp.sets import REQUESTS, SET_2, set_1_name
from labkit.lsp.settings import SIZES

_EDITS: dict[Kind, Callable[[str, bytes, int], bytes]] = {
    "literal": with_literal,
    "comment": with_comment,
    "body": with_body,
    "export": with_export,
}
# Edits count down to this, so that all scripts end alike. All have four digits: no column moves.
_LAST_EDIT = 1000
# HLS offers to add a signature only where GHC warns of its lack. No line moves.
_WARN_OF_SIGNATURES = b"{-# OPTIONS_GHC -Wmissing-signatures #-}"


def named_scripts(
    settings: IdeSettings, project: EditedProject, chosen: list[str]
) -> Iterator[tuple[str, Script]]:
    """Under the names that the studies give them."""
    sizes, top, kind = SIZES[settings.scale], chosen or set_2_files(project), settings.kind
    if "starts" in settings.scripts:
        yield COLD_START, edit_script(project, top, "getDefinition", kind, 1)
    if {"starts", "warm"} & set(settings.scripts):
        yield WARM_START, edit_script(project, top, "getDefinition", kind, 1)
    if "set1" in settings.scripts:
        files = chosen or set_1_files(project)
        times = settings.repetitions or sizes.set_1_repetitions
        script = edit_script(project, files, "getDefinition", kind, times)
        yield set_1_name(len(files), times), script
    if "set2" in settings.scripts:
        times = settings.repetitions or sizes.set_2_repetitions
        for name, request in zip(SET_2, REQUESTS, strict=True):
            yield name, edit_script(project, top, request, kind, times)


def ending_of(script: Script, project: EditedProject, opened: Sequence[str], kind: Kind) -> Script:
    """No edit changes what code does, so one cold start with all files edited serves them all."""
    files = script.modules if script.request == "code actions" else opened
    return edit_script(project, files, script.request, kind, 1)


def edit_script(
    project: EditedProject, files: Sequence[str], request: Request, kind: Kind, times: int
) -> Script:
    """As in the study, the first edit comes before the project has loaded."""
    texts = {project.workspace.paths[module]: project.text(module) for module in files}
    for path, text in texts.items():
        if kind == "body" and not has_body(path, text):
            raise InputError(
                f"{path} defines no function or value at its top level, so it has no body to "
                "edit. Choose other files with --edit."
            )
    steps = []
    for number in reversed(range(_LAST_EDIT, _LAST_EDIT + times)):
        step = {path: _EDITS[kind](path, text, number) for path, text in texts.items()}
        if request == "code actions":
            step = {path: _with_warning(path, text) for path, text in step.items()}
        steps.append(step)
    return Script(request, tuple(files), tuple(steps))


def _with_warning(path: str, text: bytes) -> bytes:
    unsigned = b"\n%blabkitProbe = 'x'\n" % top_level_margin(path, text)
    return _WARN_OF_SIGNATURES + text.removeprefix(codecs.BOM_UTF8) + unsigned
