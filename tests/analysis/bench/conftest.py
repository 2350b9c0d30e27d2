import subprocess

import pytest

PROGRAM = """main :: IO ()
main = print (sum (map (length . show) [1 .. {} :: Int]))
"""


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-q")

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        argv = ["git", "-C", self.folder, *who, "-c", "protocol.file.allow=always", *arguments]
        return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def commit(self, subject, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "my project")


@pytest.fixture
def other_repository(tmp_path):
    return Repository(tmp_path / "other")


@pytest.fixture(scope="session")
def counting_to():
    """Sources whose allocation is in proportion to a number."""
    return lambda number: {"Main.hs": PROGRAM.format(number)}
