"""The files that make a command the command it is."""

import os
import subprocess

from labkit.running.command_lines import files_named


def test_a_wrappers_program_and_a_scripts_files_are_watched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/mine").touch(0o755)
    (tmp_path / "my input").touch()
    named = files_named(["env", "A=1", "sh", "-c", "mine <'my input'|wc"])
    assert list(named) == ["the program env", "the program mine", "the file my input"]


def test_a_programs_own_libraries_are_watched(tmp_path):
    (tmp_path / "one.c").write_text("int one(void) { return 1; }")
    (tmp_path / "main.c").write_text("int one(void); int main(void) { return one(); }")
    script = "cc -shared -fPIC one.c -o libone.so && cc main.c -L. -lone -o main"
    subprocess.run(script, shell=True, cwd=tmp_path, check=True)
    named = files_named(["env", f"LD_LIBRARY_PATH={tmp_path}", str(tmp_path / "main")])
    assert [path.name for name, path in named.items() if "library" in name] == ["libone.so"]
