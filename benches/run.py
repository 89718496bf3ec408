"""The benchmark. docs/benchmarks.md says what each part measures.

Usage: run.py DRIVER [PART...]
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import chart
from machine import LAYER, OCLSHIM, OUT, ROOT, Command, Machine, Row, Variables
from machine import in_turn, output, pair, report, wall_seconds

NO_OPENCV_CACHE: Variables = {"OPENCV_OPENCL_CACHE_ENABLE": "0"}


@cache
def recording(machine: Machine, *arguments: str) -> Path:
    folder = machine.folder()
    command: Command = [OCLSHIM, "run", "--record", folder, "--", OUT / "opencv_pipeline", *arguments]
    output(command, machine.empty_caches() | NO_OPENCV_CACHE)
    return folder


@cache
def opencv_programs(machine: Machine) -> tuple[Path, int]:
    """What OpenCV builds for twelve image operations, as plain files, and how many."""
    folder, files = machine.folder(), sorted(recording(machine).iterdir())
    for index, file in enumerate(files):
        (folder / f"{index}.cl").write_bytes(output([OCLSHIM, "inspect", "--source", file], {}))
        (folder / f"{index}.flags").write_text(report([OCLSHIM, "inspect", "--json", file], {})["flags"] or "")
    return folder, len(files)


def get_programs(machine: Machine, way: str, variables: Variables, from_binaries: bool) -> float:
    folder, count = opencv_programs(machine)
    figures = report([OUT / "get_programs", way, folder], variables)
    if figures["from_binaries"] != count * from_binaries:
        sys.exit(f"{way} made {figures['from_binaries']} of {count} programs from binaries")
    return float(figures["seconds"])


def warm_start(machine: Machine) -> Iterator[Row]:
    variables = machine.empty_caches()
    folder, count = opencv_programs(machine)
    for binary in folder.glob("*.bin"):
        binary.unlink()
    ways = ["driver", "oclshim", "opencv", "boost", "floor"]
    for way in ways * 2:
        output([OUT / "get_programs", way, folder], variables)
    rounds = 21 if machine.driver == "nvidia" else 101
    times = in_turn(rounds, {way: partial(get_programs, machine, way, variables, way != "driver") for way in ways})
    title = f"Time to get OpenCV's {count} programs in a new process ({machine.driver})"
    (OUT / "warm-start.svg").write_text(chart.draw(title, times))
    ours = times["oclshim"]
    yield Row(f"warm start of {count} programs: oclshim / the floor", pair(ours, times["floor"]), ours / times["floor"], at_most=machine.target(pocl=1.05))
    for way, label, target in [
        ("opencv", "OpenCV", machine.target(pocl=1)),
        ("boost", "Boost.Compute", None),
        ("driver", "the driver's own cache", machine.target(nvidia=4)),
    ]:
        yield Row(f"warm start: {label} / oclshim", pair(times[way], ours), times[way] / ours, at_least=target)


def first_build(machine: Machine) -> Iterator[Row]:
    def cold(way: str) -> float:
        return get_programs(machine, way, machine.empty_caches(), from_binaries=False)

    # On a shared machine, single runs differ by a quarter.
    rounds = 3 if machine.driver == "nvidia" else 15
    times = in_turn(rounds, {way: partial(cold, way) for way in ["oclshim", "export", "driver"]})
    for way, label, target in [("export", "build and export", 1.05), ("driver", "a plain build", None)]:
        yield Row(f"first build: oclshim / {label}", pair(times["oclshim"], times[way]), times["oclshim"] / times[way], at_most=target)


def ask_again(machine: Machine) -> Iterator[Row]:
    folder, _ = opencv_programs(machine)
    by_length = sorted(folder.glob("*.flags"), key=lambda file: (file.stat().st_size, file.read_bytes()))
    variables = machine.empty_caches()
    for label, file in [("shortest", by_length[0]), ("median", by_length[len(by_length) // 2])]:
        flags = file.read_text()
        times = report([OUT / "ask_again", file.with_suffix(".cl"), flags], variables)
        measure = f"asking again, {label} flags ({len(flags)} bytes), {len(variables)} variables set: OpenCV / oclshim"
        yield Row(measure, pair(times["opencv"], times["oclshim"]), times["opencv"] / times["oclshim"], at_least=2)


def many_entries(machine: Machine) -> Iterator[Row]:
    times = report([OUT / "many_entries", machine.folder()], machine.empty_caches("mock"))
    for action in ["hit", "store"]:
        many, few = times[f"{action}_many"], times[f"{action}_few"]
        yield Row(f"a {action}: 20,000 entries / 20", pair(many, few), many / few, at_most=1.2)


def memory(machine: Machine) -> Iterator[Row]:
    size = report([OUT / "cycles"], machine.empty_caches())
    figures = f"{size['late'] / 2**20:.1f} / {size['early'] / 2**20:.1f} MiB"
    yield Row("memory: 1,000,000 cycles / 100,000", figures, size["late"] / size["early"], at_most=1.01)


def layer(machine: Machine) -> Iterator[Row]:
    pyopencl: Command = ["/usr/bin/python3", ROOT / "tests/layer/clients/pyopencl_squares.py"]
    # The last field is None for a client that caches already.
    clients: list[tuple[str, Command, Variables, dict[str, float] | None]] = [
        ("OpenCV, its cache off", [OUT / "opencv_pipeline"], NO_OPENCV_CACHE, {"pocl": 6}),
        ("CLBlast, three routines", [OUT / "clblast_routines"], {}, {"pocl": 2}),
        ("CLBlast, `clblast_test_xscal -q`", ["clblast_test_xscal", "-q"], {}, {}),
        ("Boost.Compute", [OUT / "boost_sort"], {}, {}),
        ("OpenCV, its cache on", [OUT / "opencv_pipeline"], {}, None),
    ]
    if machine.driver != "nvidia":
        clients.append(("PyOpenCL, its cache on", pyopencl, {}, None))
    for name, command, more, targets in clients:
        alone = machine.empty_caches() | more
        runs = {
            "without": partial(wall_seconds, command, alone),
            "with": partial(wall_seconds, command, alone | {"OPENCL_LAYERS": str(LAYER)}),
        }
        in_turn(2, runs)
        times = in_turn(5 if machine.driver == "nvidia" else 101 if targets is None else 15, runs)
        without, layered = times["without"], times["with"]
        if targets is None:
            yield Row(f"{name}: with the layer / without", pair(layered, without), layered / without, at_most=machine.target(pocl=1.03))
        else:
            yield Row(f"{name}: without the layer / with", pair(without, layered), without / layered, at_least=machine.target(**targets))


def batch(machine: Machine) -> Iterator[Row]:
    unpacked = output([ROOT / "scripts/fetch-package.sh", "darktable"], dict(os.environ)).decode().strip()
    kernels = Path(unpacked) / "usr/share/darktable/kernels"
    files = sorted(kernels.glob("*.cl"))
    # Enough programs for many cores would take a small machine too long.
    recorded = recording(machine, "12", "all-types") if machine.cores >= 8 else recording(machine)
    count = len(list(recorded.iterdir()))
    works: list[tuple[str, int, Command]] = [
        (f"darktable's {len(files)} files", len(files), ["build", *files, "--", "-I", kernels]),
        (f"OpenCV's {count} programs", count, ["warm", recorded]),
    ]
    for name, programs, (verb, *rest) in works:

        def cold(jobs: int, verb: str | Path = verb, rest: Command = rest) -> float:
            return wall_seconds([OCLSHIM, verb, "-j", str(jobs), *rest], machine.empty_caches())

        counts = sorted({min(machine.cores, 8), machine.cores} - {1})
        times = in_turn(1 if verb == "build" else 3, {str(jobs): partial(cold, jobs) for jobs in [1, *counts]})
        target = machine.target(pocl=1.6, nvidia=4) if machine.driver == "pocl" or programs >= 100 else None
        for jobs in map(str, counts):
            yield Row(f"cold batch of {name}: 1 job / {jobs}", pair(times["1"], times[jobs]), times["1"] / times[jobs], at_least=target)


PARTS: dict[str, Callable[[Machine], Iterator[Row]]] = {
    part.__name__: part for part in [warm_start, first_build, ask_again, many_entries, memory, layer, batch]
}


def main(driver: str, names: list[str]) -> None:
    if unknown := set(names) - set(PARTS):
        sys.exit(f"there is no part {', '.join(unknown)}; there are {', '.join(PARTS)}")
    if not (ROOT / f"build/drivers/{driver}.env").exists():
        sys.exit(f"there is no driver {driver} here; see build/drivers")
    with tempfile.TemporaryDirectory(prefix="oclshim-bench-") as scratch:
        machine = Machine(driver, Path(scratch))
        device = report([OCLSHIM, "info", "--json"], machine.empty_caches())["platforms"][0]["devices"][0]
        print(f"{device['name']}, driver {device['driver']}, {machine.cores} cores\n")
        print("| Measure | Figures | Ratio | Target | |\n|---|---|---|---|---|")
        for name in names or PARTS:
            for row in PARTS[name](machine):
                print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
