import os
import pty
import subprocess
import sys

from labkit.progress import progress


def test_progress_is_a_few_plain_lines_where_there_is_no_terminal(capsys):
    with progress("ghc", 1000, unit="B") as bar:
        for _ in range(1000):
            bar.update()
    first, *_, last = lines = capsys.readouterr().err.removesuffix("\n").split("\n")
    assert first == "ghc: 0%, 0/1000 [00:00<?, ?B/s]"
    assert last.startswith("ghc: 100%, 1000/1000 [")
    assert len(lines) < 10
    assert all(line.isprintable() for line in lines)


def test_a_notebooks_progress_is_a_bar_only_in_a_terminal(tmp_path):
    argv = [sys.executable, "-m", "labkit", "run", "compare", "-p", "rounds", "1", "--out"]
    plain = subprocess.run([*argv, tmp_path / "a"], capture_output=True, check=True).stderr
    assert b"compare round 1/1: 100%, 4/4" in plain
    assert b"\r" not in plain
    ours, terminal = pty.openpty()
    subprocess.run([*argv, tmp_path / "b"], stderr=terminal, check=True)
    assert b"\rcompare round 1/1: 100%|" in os.read(ours, 65536)
    for end in (ours, terminal):
        os.close(end)
