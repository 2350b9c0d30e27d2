"""Which of elm-optimize-level-2's changes give it its lead on the real program.

npm install --global elm-optimize-level-2@0.4.0
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from beside_elm_optimize import PEER, measure

from labkit.studies.elm.bundles import real_program
from labkit.studies.elm.engines import ENGINES
from labkit.studies.elm.experiment import REAL_PROGRAM, SIZES, real_job, timed
from labkit.studies.elm.rewrites import DIRECT, rewrite_source
from labkit.toolchains.install import install

ROUNDS = 40
# The peer's own names for what it does, and labkit's `direct` does not.
PARTS = ("inlineEquality", "passUnwrappedFunctions", "fastCurriedFns", "replaceListFunctions")
TRANSFORM = """
const [library, part] = process.argv.slice(1);
const chosen = {...require(library + "/dist/types").toolDefaults(false, null), [part]: false};
require(library + "/dist/transform")
  .transform("", require("fs").readFileSync(0, "utf8"), undefined, false, chosen)
  .then(text => process.stdout.write(text));
"""


def without(part: str, library: Path) -> bytes:
    argv = ["node", "-e", TRANSFORM, str(library), part]
    return subprocess.run(argv, input=real_program(), stdout=subprocess.PIPE, check=True).stdout


def main() -> None:
    if not (command := shutil.which(PEER)):
        sys.exit(__doc__)
    library, engine = Path(command).resolve().parents[1], ENGINES["node-24"]
    install(engine.pin)
    programs = {PEER: without("nothing", library)}
    programs |= {f"without {part}": without(part, library) for part in PARTS}
    programs[f"labkit's {DIRECT}"] = rewrite_source(real_program(), DIRECT).source
    benchmark = timed(REAL_PROGRAM, engine, programs, real_job(1, SIZES["paper"]))
    with tempfile.TemporaryDirectory() as scratch:
        run = measure([benchmark], ROUNDS, Path(scratch, "run"))
        for name in list(programs)[1:]:
            print(f"{name}, against the peer: {run.compare(benchmark.name, name, 'throughput')}")
        run.require_no_failures()


if __name__ == "__main__":
    main()
