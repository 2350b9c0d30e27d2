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
# The peer's own names for its padding of `List` and `Maybe`, and for its list functions.
PARTS = ("variantShapes", "replaceListFunctions")
NOTHING = b"$elm$core$Maybe$Nothing = {$: 1"
TRANSFORM = """
const [library, ...parts] = process.argv.slice(1);
const chosen = require(library + "/dist/types").toolDefaults(false, null);
for (const part of parts) chosen[part] = false;
require(library + "/dist/transform")
  .transform("", require("fs").readFileSync(0, "utf8"), undefined, false, chosen)
  .then(text => process.stdout.write(text));
"""


def peer_without(library: Path, *parts: str) -> bytes:
    argv = ["node", "-e", TRANSFORM, str(library), *parts]
    return subprocess.run(argv, input=real_program(), stdout=subprocess.PIPE, check=True).stdout


def main() -> None:
    if not (command := shutil.which(PEER)):
        sys.exit(__doc__)
    library, engine = Path(command).resolve().parents[1], ENGINES["node-24"]
    install(engine.pin)
    programs = {PEER: peer_without(library)}
    programs |= {f"without {part}": peer_without(library, part) for part in PARTS}
    direct = rewrite_source(real_program(), DIRECT).source
    assert direct.count(NOTHING) == 1
    programs[DIRECT] = direct
    programs[f"{DIRECT}, with Nothing padded"] = direct.replace(NOTHING, NOTHING + b", a: null")
    benchmark = timed(REAL_PROGRAM, engine, programs, real_job(1, SIZES["paper"]))
    with tempfile.TemporaryDirectory() as scratch:
        run = measure([benchmark], ROUNDS, Path(scratch, "run"))
        for name in list(programs)[1:]:
            print(f"{name}, against the peer: {run.compare(benchmark.name, name, 'throughput')}")
        run.require_no_failures()


if __name__ == "__main__":
    main()
