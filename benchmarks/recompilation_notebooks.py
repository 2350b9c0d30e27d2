"""Time the recompilation study's two notebooks at quick scale. The target is 300 s each."""

import secrets
import subprocess
import sys
import tempfile
import time

from labkit.studies.recompilation.engine.worker_build import worker_program

TARGET_S = 300


def main() -> None:
    worker_program()  # installing GHC and compiling the worker happen once, and are not timed
    for notebook in ("recompilation", "serialized_core"):
        seed = str(secrets.randbelow(2**32))  # a new project, so that warming its caches is timed
        with tempfile.TemporaryDirectory() as out:
            arguments = ["run", notebook, "--scale", "quick", "-p", "seed", seed, "--out", out]
            started = time.perf_counter()
            subprocess.run([sys.executable, "-m", "labkit", *arguments], check=True)
            elapsed_s = time.perf_counter() - started
        print(f"{notebook}: {elapsed_s:.0f} s, {'met' if elapsed_s <= TARGET_S else 'missed'}")


if __name__ == "__main__":
    main()
