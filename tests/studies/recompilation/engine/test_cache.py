import dataclasses
import shutil

import pytest

TH = "{-# LANGUAGE TemplateHaskell #-}\n"
PROJECT = {
    "Lib": "module Lib where\nvalue :: Int\nvalue = 41\n",
    "Other": "module Other where\nvalue :: Int\nvalue = 7\n",
    "Use": TH + "module Use where\nimport Lib\nimport Other ()\nimport Language.Haskell.TH.Syntax\n"
    "x :: Int\nx = $(lift value)\n",
}
DAMAGE = {
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-20]),
    "missing": lambda path: path.unlink(),
    "another module's": lambda path: shutil.copyfile(path.with_stem("Other"), path),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_rebuilt(damage, start, write_project, tmp_path):
    workspace = write_project(**PROJECT)
    with start(workspace, "on-demand-bytecode") as editor:
        right = editor.splice_results()
    for suffix in ("hi", "core", "record"):
        DAMAGE[damage](tmp_path / "on-demand-bytecode" / f"Lib.{suffix}")
        with start(workspace, "on-demand-bytecode") as editor:
            editor.edit("Use", PROJECT["Use"].encode())
            assert editor.splice_results() == right
            assert [(each.module, each.cause) for each in editor.rebuilds] == [
                ("Lib", "not in the cache"),
                ("Use", "open in the editor"),
            ]


def test_a_file_changed_between_sessions_is_noticed(start, write_project):
    with start(write_project(**PROJECT), "per-definition") as editor:
        editor.wait_until_idle()
    changed = write_project(**{**PROJECT, "Lib": PROJECT["Lib"].replace("41", "42")})
    with start(changed, "per-definition") as editor:
        assert editor.splice_results()["Use"][0].endswith("42")
        assert editor.rebuilds[-1][:3] == ("Use", "splice input changed", "Lib.value")


def test_a_cache_of_other_flags_or_another_kind_is_not_used(start, write_project, tmp_path):
    workspace = write_project(**PROJECT)
    with start(workspace, "serialize-core") as editor:
        editor.wait_until_idle()
    shutil.copytree(tmp_path / "serialize-core", tmp_path / "per-definition")
    strict = dataclasses.replace(workspace, flags=("-XStrict",))
    for editor in (start(workspace, "per-definition"), start(strict, "serialize-core")):
        with editor:
            editor.wait_until_idle()
            assert [each.cause for each in editor.rebuilds] == ["not in the cache"] * 3
