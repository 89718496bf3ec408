"""What oclshim costs a first run, with every cache empty; and what a large bundle costs."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

from machine import (
    OCLSHIM,
    OUT,
    UNDER_LAYER,
    Command,
    Machine,
    Row,
    Variables,
    in_turn,
    output,
    pair,
    report,
    stop_workers,
    wall_seconds,
)
from programs import NO_OPENCV_CACHE, darktable_basic, pyfai_integrator


def check_compiles_nothing(command: Command, variables: Variables) -> None:
    ended = subprocess.run(
        [OCLSHIM, "run", "--json", "--", *command], env=variables, capture_output=True, check=True
    )
    summary = json.loads(ended.stderr.splitlines()[-1])
    if summary["misses"] + summary["bypasses"] or not summary["hits"]:
        sys.exit(f"{command[0]} should have had only hits: {summary}")


def cold_seconds(machine: Machine, command: Command, more: Variables) -> float:
    variables = machine.empty_caches() | NO_OPENCV_CACHE | more
    seconds = wall_seconds(command, variables)
    stop_workers(variables)
    return seconds


def first_run(machine: Machine) -> Iterator[Row]:
    cold = partial(cold_seconds, machine)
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


def library_first_run(machine: Machine) -> Iterator[Row]:
    for name, folder in [
        ("darktable's basic.cl", darktable_basic(machine)),
        ("pyFAI's CSR integrator", pyfai_integrator(machine)),
    ]:
        runs = {
            way: partial(cold_seconds, machine, [OUT / "get_programs", way, folder], {})
            for way in ["oclshim", "driver"]
        }
        times = in_turn(9, runs)
        ours, plain = times["oclshim"], times["driver"]
        yield Row(
            f"first run of {name}: through the library / plain", pair(ours, plain), ours / plain, at_most=1.1
        )


def busy_machine(machine: Machine) -> Iterator[Row]:
    """Work that keeps every core busy, while a worker has the stores of the pipeline's first run to do."""
    stored: list[int] = []

    def work(more: Variables) -> float:
        variables = machine.empty_caches() | NO_OPENCV_CACHE
        output([OUT / "opencv_pipeline"], variables | more)
        before = report([OCLSHIM, "cache", "stats", "--json"], variables)
        start = time.perf_counter()
        spin = [sys.executable, "-c", "for _ in range(300_000_000): pass"]
        for process in [subprocess.Popen(spin) for _ in range(machine.cores)]:
            process.wait()
        seconds = time.perf_counter() - start
        after = report([OCLSHIM, "cache", "stats", "--json"], variables)
        if more:
            stored.append(after["entries"] - before["entries"])
        stop_workers(variables)
        return seconds

    times = in_turn(5, {"worker": partial(work, UNDER_LAYER), "alone": partial(work, {})})
    measure = (
        f"work on every core: beside a worker, which stored {min(stored)} to {max(stored)} programs / alone"
    )
    yield Row(measure, pair(times["worker"], times["alone"]), times["worker"] / times["alone"], at_most=1.1)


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
