"""A whole process on a machine whose every cache is empty, by each means of sparing it the compiles."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import chart
from fleet import valkey
from machine import OCLSHIM, OUT, UNDER_LAYER, Command, Machine, Row, Variables, in_turn, output, pair
from programs import NO_OPENCV_CACHE

PIPELINE: Command = [OUT / "opencv_pipeline"]
LAYERED: Variables = UNDER_LAYER | NO_OPENCV_CACHE
LABELS: dict[str, str] = {
    "plain": "no help",
    "opencv": "a copy of OpenCV's cache",
    "valkey": "oclshim, a shared cache",
    "bundle": "oclshim, a bundle",
    "warm": "a machine that has run it before",
}


def packed(machine: Machine) -> Variables:
    """Records on one machine, and packs on another, as the manual says."""
    recording, bundle = machine.folder(), machine.folder() / "opencv.bundle"
    output([OCLSHIM, "run", "--record", recording, "--", *PIPELINE], machine.empty_caches())
    output([OCLSHIM, "pack", recording, "--strip-source", "-o", bundle], machine.empty_caches())
    return {"OCLSHIM_CACHE_PATH": str(bundle)}


def shared(machine: Machine, url: str) -> Variables:
    """Fills the shared cache by one ordinary run of a writer. Gives a reader's settings."""
    key = machine.folder() / "key"
    reader = {"OCLSHIM_REMOTE": url, "OCLSHIM_REMOTE_TRUST": output([OCLSHIM, "keygen", key], {}).decode()}
    writer = machine.empty_caches() | reader | {"OCLSHIM_REMOTE_SIGNING_KEY": str(key)}
    output(PIPELINE, writer | LAYERED)
    output([OCLSHIM, "cache", "wait"], writer)
    return reader


def new_machine(machine: Machine) -> Iterator[Row]:
    opencv_cache = {"OPENCV_OPENCL_CACHE_DIR": str(machine.folder())}
    expected = output(PIPELINE, machine.empty_caches() | opencv_cache)
    log = machine.folder() / "log"

    def run(variables: Callable[[], Variables], tier: str | None = None) -> float:
        chosen = variables() | {"OCLSHIM_LOG": str(log)}
        log.write_text("")
        start = time.perf_counter()
        ended = subprocess.run(PIPELINE, env=chosen, capture_output=True, check=True)
        seconds = time.perf_counter() - start
        verdicts = {" ".join(line.split()[1:3]) for line in log.read_text().splitlines()}
        if ended.stdout != expected or (tier and verdicts != {f"hit {tier}"}):
            sys.exit(f"the output differs, or not every program was a hit:\n{log.read_text()}")
        return seconds

    def on_new_machine(more: Variables, tier: str | None = None) -> Callable[[], float]:
        return partial(run, lambda: machine.empty_caches() | more, tier)

    warm = machine.empty_caches() | LAYERED
    for _ in range(2):
        output(PIPELINE, warm)
        output([OCLSHIM, "cache", "wait"], warm)
    quick: dict[str, Callable[[], float]] = {
        "warm": partial(run, lambda: warm, "disk"),
        "bundle": on_new_machine(LAYERED | packed(machine), "path"),
    }
    with valkey(machine.folder()) as url:
        quick["valkey"] = on_new_machine(LAYERED | shared(machine, url), "remote")
        times = in_turn(15, quick)
    times |= in_turn(3, {"plain": on_new_machine(NO_OPENCV_CACHE), "opencv": on_new_machine(opencv_cache)})

    title = f"OpenCV's common operations on a new machine: the whole process ({machine.driver})"
    bars = [(label, times[way], way in ("bundle", "valkey")) for way, label in LABELS.items()]
    (OUT / "new-machine.svg").write_text(chart.draw(title, bars))
    limit = 1.5 if machine.driver == "nvidia" else 1.3
    for way, at_most in [("bundle", limit), ("valkey", 1.5)]:
        measure = f"a new machine: {LABELS[way]} / all caches warm"
        yield Row(measure, pair(times[way], times["warm"]), times[way] / times["warm"], at_most=at_most)
    for way in ["plain", "opencv"]:
        measure = f"a new machine: {LABELS[way]} / a bundle"
        yield Row(measure, pair(times[way], times["bundle"]), times[way] / times["bundle"])
