"""JavaScript engines, and one timed run of a driver in a fresh process."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError
from labkit.scratch import Scratch
from labkit.toolchains.pins import Pin, load_pin

SCRIPTS = Path(__file__).parent / "scripts"

EngineName = Literal["node-24", "node-12", "bun", "firefox"]


@dataclass(frozen=True)
class Engine:
    """`browser` is the one in the study that has this family of engine."""

    label: str
    browser: str
    pin_name: str
    command: Sequence[str]

    @property
    def pin(self) -> Pin:
        return load_pin(self.pin_name)


ENGINES: dict[EngineName, Engine] = {
    "node-24": Engine("V8 13.6 (node 24)", "Chrome", "nodejs-24.16.0", ["bin/node"]),
    "node-12": Engine("V8 7.4 (node 12)", "Chrome", "nodejs-12.4.0", ["bin/node"]),
    "bun": Engine("JavaScriptCore (bun 1.3)", "Safari", "bun-1.3.11", ["bin/bun", "--no-install"]),
    "firefox": Engine(
        "SpiderMonkey 140", "Firefox", "firefox-140.9.0", ["bin/FirefoxApp/firefox", "-xpcshell"]
    ),
}


@dataclass(frozen=True)
class Job:
    """`input` is JSON for the driver. With `calls`, that many are made, however long it takes."""

    program: bytes
    driver: bytes
    input: Any = None
    warm_up_ms: int = 0
    measure_ms: int = 1
    calls: int = 0


@dataclass(frozen=True)
class Result:
    calls_per_s: float
    answer: str
    output: str


def run_job(engine: Engine, job: Job, harness: Harness, flags: Sequence[str] = ()) -> Result:
    fields = {
        "program": job.program.decode("utf-8-sig"),
        "driver": job.driver.decode("utf-8-sig"),
        "input": job.input,
        "warmUpMs": job.warm_up_ms,
        "measureMs": job.measure_ms,
        "calls": job.calls,
    }
    prefix, (executable, *options) = engine.pin.prefix, engine.command
    with Scratch() as scratch:
        script, stdout = scratch / "job.cjs", scratch / "stdout"
        timing = (SCRIPTS / "harness.js").read_text("utf-8")
        script.write_text(f"var job = {json.dumps(fields)};\n{timing}", "utf-8")
        # Nothing of the caller's, such as NODE_OPTIONS, may change how the engine compiles.
        environment = {"HOME": str(scratch), "TMPDIR": str(scratch), "PATH": os.defpath}
        environment |= {"LD_LIBRARY_PATH": str(prefix / "lib"), "DO_NOT_TRACK": "1"}
        argv = [str(prefix / executable), *options, *flags, script.name]
        harness.run(argv, stdout=stdout, env=environment, cwd=scratch)
        output, found, rest = stdout.read_text("utf-8", "replace").rpartition("\nlabkit {")
    if not found:
        raise TrialError("the engine ended without a result", rest[-2000:])
    said = json.loads("{" + rest.partition("\n")[0])
    return Result(1000 * said["calls"] / said["elapsedMs"], said["answer"], output)
