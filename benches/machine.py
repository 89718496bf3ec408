"""Runs the benchmark's programs, each with caches of its own, and keeps the figures."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT: Path = Path(__file__).resolve().parent.parent
OUT: Path = ROOT / "build/bench"
OCLSHIM: Path = ROOT / "build/stage/bin/oclshim"
LAYER: Path = ROOT / "build/stage/lib/liboclshim.so"

Variables = dict[str, str]
Command = list[str | Path]

UNDER_LAYER: Variables = {"OPENCL_LAYERS": str(LAYER)}


@dataclass
class Row:
    """A ratio of two figures that were taken side by side."""

    measure: str
    figures: str
    ratio: float
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        target, verdict = "", ""
        if self.at_least is not None:
            target, verdict = (
                f"at least {self.at_least:g}x",
                "met" if self.ratio >= self.at_least else "MISSED",
            )
        if self.at_most is not None:
            target, verdict = f"at most {self.at_most:g}x", "met" if self.ratio <= self.at_most else "MISSED"
        return f"| {self.measure} | {self.figures} | {self.ratio:.2f}x | {target} | {verdict} |"


class Machine:
    def __init__(self, driver: str, scratch: Path) -> None:
        self.driver = driver
        self.scratch = scratch
        self.cores = len(os.sched_getaffinity(0))

    def target(self, **by_driver: float) -> float | None:
        return by_driver.get(self.driver)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def empty_caches(self, driver: str | None = None) -> Variables:
        """Variables under which every cache, the driver's too, is on and empty."""
        home = self.folder()
        (home / ".cache").mkdir()
        unwanted = ("OCLSHIM_", "OPENCV_", "OPENCL_LAYERS", "POCL_", "PYOPENCL_", "OCL_ICD_")
        described = (ROOT / f"build/drivers/{driver or self.driver}.env").read_text().splitlines()
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith(unwanted)},
            **dict(line.split("=", 1) for line in described),
            "HOME": str(home),
            "XDG_CACHE_HOME": str(home / ".cache"),
            "CUDA_CACHE_PATH": str(home / "cuda"),
            "OPENCV_OPENCL_DEVICE": ":GPU|CPU:",
        }


def output(command: Command, variables: Variables) -> bytes:
    ended = subprocess.run(command, env=variables, capture_output=True, check=False)
    if ended.returncode != 0:
        sys.exit(f"{command[0]} gave {ended.returncode}:\n{ended.stderr.decode(errors='replace')[-3000:]}")
    return ended.stdout


def report(command: Command, variables: Variables) -> Any:
    return json.loads(output(command, variables))


def wall_seconds(command: Command, variables: Variables) -> float:
    start = time.perf_counter()
    output(command, variables)
    return time.perf_counter() - start


def in_turn(rounds: int, contenders: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Each one's median. Each round has its own order: a run is slowed by a long one before it."""
    names, order = list(contenders), random.Random(1)
    times: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(rounds):
        for name in order.sample(names, len(names)):
            times[name].append(contenders[name]())
    return {name: statistics.median(values) for name, values in times.items()}


def pair(first: float, second: float) -> str:
    units = [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
    scale, unit = next((each for each in units if min(first, second) >= each[0]), units[-1])
    return " / ".join(f"{float(f'{value / scale:.3g}'):g}" for value in (first, second)) + f" {unit}"


def stop_workers(variables: Variables) -> None:
    """They would otherwise run into the next contender's time."""
    output([OCLSHIM, "cache", "clear"], variables)
    output([OCLSHIM, "cache", "wait"], variables)
