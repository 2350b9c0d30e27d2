"""The example in docs/architecture.md, added to a copy of labkit as the page says."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_one_new_file_is_a_command_a_python_call_and_a_notebook(tmp_path):
    copy = tmp_path / "checkout"
    for name in ("labkit", "notebooks", "scripts"):
        shutil.copytree(ROOT / name, copy / name)
    (copy / "data").symlink_to(ROOT / "data")
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    (example,) = re.findall(r'```python\n("""Time how long.*?)```', page, re.S)
    (copy / "labkit/commands/startup").mkdir()
    (copy / "labkit/commands/startup/__init__.py").write_text(example)

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(copy)}
        argv = [sys.executable, *arguments]
        return subprocess.check_output(argv, cwd=tmp_path, env=environment, text=True)

    python(copy / "scripts/write_parameter_cells.py")
    printed = python("-m", "labkit", "startup", "ls", "--json", "--out", "run")
    assert json.loads(printed)["elapsed_s"] > 0
    assert "It starts in" in (tmp_path / "run/report.html").read_text("utf-8")
    call = "import labkit; print(*labkit.startup('ls', report=False).columns)"
    assert python("-c", call) == "elapsed_s\n"
