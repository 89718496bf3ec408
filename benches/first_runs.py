"""An unmodified application's first run: with every cache empty, and on a new machine that has a bundle."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from machine import (
    LAYER,
    OCLSHIM,
    OUT,
    Command,
    Machine,
    Row,
    Variables,
    in_turn,
    output,
    pair,
    report,
    wall_seconds,
)
from programs import NO_OPENCV_CACHE, recording

UNDER_LAYER: Variables = {"OPENCL_LAYERS": str(LAYER)}


def check_compiles_nothing(command: Command, variables: Variables) -> None:
    ended = subprocess.run(
        [OCLSHIM, "run", "--json", "--", *command], env=variables, capture_output=True, check=True
    )
    summary = json.loads(ended.stderr.splitlines()[-1])
    if summary["misses"] + summary["bypasses"] or not summary["hits"]:
        sys.exit(f"{command[0]} should have had only hits: {summary}")


def first_run(machine: Machine) -> Iterator[Row]:
    def cold(command: Command, more: Variables) -> float:
        variables = machine.empty_caches() | NO_OPENCV_CACHE | more
        seconds = wall_seconds(command, variables)
        # Stops the worker, which would otherwise run into the next contender's time.
        output([OCLSHIM, "cache", "clear"], variables)
        output([OCLSHIM, "cache", "wait"], variables)
        return seconds

    for name, program in [("the OpenCV pipeline", "opencv_pipeline"), ("one of 150 kernels", "one_of_many")]:
        command: Command = [OUT / program]
        runs = {"plain": partial(cold, command, {}), "layer": partial(cold, command, UNDER_LAYER)}
        times = in_turn(3 if machine.driver == "nvidia" else 9, runs)
        variables = machine.empty_caches() | NO_OPENCV_CACHE
        output(command, variables | UNDER_LAYER)
        waited = report([OCLSHIM, "cache", "wait", "--json"], variables)["seconds"]
        check_compiles_nothing(command, variables)
        measure = f"first run of {name}: with the layer / without (stored {waited:.1f} s after it ends)"
        yield Row(measure, pair(times["layer"], times["plain"]), times["layer"] / times["plain"], at_most=1.1)


def bundle_start(machine: Machine) -> Iterator[Row]:
    bundle, local = machine.folder() / "opencv.bundle", {"OCLSHIM_CACHE_DIR": str(machine.folder())}
    output(
        [OCLSHIM, "pack", recording(machine), "--strip-source", "-o", bundle], machine.empty_caches() | local
    )
    command: Command = [OUT / "opencv_pipeline"]
    caches: dict[str, Variables] = {"local": local, "bundle": {"OCLSHIM_CACHE_PATH": str(bundle)}}
    check_compiles_nothing(command, machine.empty_caches() | caches["bundle"])

    def start(more: Variables) -> float:
        return wall_seconds(command, machine.empty_caches() | NO_OPENCV_CACHE | UNDER_LAYER | more)

    times = in_turn(7, {name: partial(start, more) for name, more in caches.items()})
    measure = "a new machine's first run of the OpenCV pipeline: from a bundle / from a warm local cache"
    yield Row(measure, pair(times["bundle"], times["local"]), times["bundle"] / times["local"], at_most=1.1)


def many_bundled(machine: Machine) -> Iterator[Row]:
    folder, variables = machine.folder(), machine.empty_caches("mock")
    files = [folder / f"{index}.cl" for index in range(10000)]
    for file in files:
        file.write_text(f"kernel void k(global int *o) {{ o[0] = {file.stem}; }}\n")
    for name, count in [("few", 10), ("many", len(files))]:
        output([OCLSHIM, "pack", "--quiet", *files[:count], "-o", folder / name], variables)
    times = report([OUT / "open_bundle", folder / "few", folder / "many"], variables)
    measure = "opening a bundle and getting a program: 10,000 programs / 10"
    yield Row(measure, pair(times["many"], times["few"]), times["many"] / times["few"], at_most=1.2)
