"""The benchmark. docs/benchmarks.md says what each part measures.

Usage: run.py DRIVER [PART...]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from first_runs import busy_machine, first_run, library_first_run, many_bundled
from fleet import fleet_start
from machine import (
    OCLSHIM,
    OUT,
    ROOT,
    UNDER_LAYER,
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
from new_machine import new_machine
from opencv_frames import opencv_frames
from programs import (
    NO_OPENCV_CACHE,
    count_in,
    darktable_kernels,
    get_programs,
    opencv_programs,
    programs_with_headers,
    recording,
)


def warm_times(machine: Machine, folder: Path, ways: list[str]) -> dict[str, float]:
    variables = machine.empty_caches()
    for binary in folder.glob("*.bin"):
        binary.unlink()
    for way in ways * 2:
        if way != "floor" or any(folder.glob("*.bin")):
            output([OUT / "get_programs", way, folder], variables)
        output([OCLSHIM, "cache", "wait"], variables)
    runs = {way: partial(get_programs, way, folder, variables, way != "driver") for way in ways}
    # The driver alone is so slow that a few rounds show it.
    slow = in_turn(5, {way: runs.pop(way) for way in ways if way == "driver"})
    return slow | in_turn(21 if machine.driver == "nvidia" else 101, runs)


def warm_start(machine: Machine) -> Iterator[Row]:
    folder = opencv_programs(machine)
    times, count = (
        warm_times(machine, folder, ["driver", "oclshim", "opencv", "boost", "floor"]),
        count_in(folder),
    )
    ours = times["oclshim"]
    yield Row(
        f"warm start of {count} programs: oclshim / the floor",
        pair(ours, times["floor"]),
        ours / times["floor"],
        at_most=machine.target(pocl=1.05),
    )
    for way, label, target in [
        ("opencv", "OpenCV", machine.target(pocl=1)),
        ("boost", "Boost.Compute", None),
        ("driver", "the driver's own cache", machine.target(nvidia=4)),
    ]:
        yield Row(
            f"warm start: {label} / oclshim", pair(times[way], ours), times[way] / ours, at_least=target
        )


def shared_headers(machine: Machine) -> Iterator[Row]:
    folder = programs_with_headers(machine)
    times = warm_times(machine, folder, ["oclshim", "floor"])
    yield Row(
        "warm start of 12 programs that share 12 headers: oclshim / the floor",
        pair(times["oclshim"], times["floor"]),
        times["oclshim"] / times["floor"],
    )
    again = report(
        [OUT / "ask_again", folder / "0.cl", (folder / "0.flags").read_text(), "2000"], machine.empty_caches()
    )
    yield Row(
        "asking again for one: oclshim / OpenCV, which notices no edit",
        pair(again["oclshim"], again["opencv"]),
        again["oclshim"] / again["opencv"],
    )


def ask_again(machine: Machine) -> Iterator[Row]:
    folder = opencv_programs(machine)
    by_length = sorted(folder.glob("*.flags"), key=lambda file: (file.stat().st_size, file.read_bytes()))
    variables = machine.empty_caches()
    for label, file in [("shortest", by_length[0]), ("median", by_length[len(by_length) // 2])]:
        flags = file.read_text()
        times = report([OUT / "ask_again", file.with_suffix(".cl"), flags], variables)
        measure = f"asking again, {label} flags ({len(flags)} bytes), {len(variables)} variables set: OpenCV / oclshim"
        yield Row(
            measure, pair(times["opencv"], times["oclshim"]), times["opencv"] / times["oclshim"], at_least=2
        )


def many_entries(machine: Machine) -> Iterator[Row]:
    times = report([OUT / "many_entries", machine.folder()], machine.empty_caches("mock"))
    for action in ["hit", "store"]:
        many, few = times[f"{action}_many"], times[f"{action}_few"]
        yield Row(f"a {action}: 20,000 entries / 20", pair(many, few), many / few, at_most=1.2)


def explain_misses(machine: Machine) -> Iterator[Row]:
    times = report([OUT / "explain_misses", machine.folder()], machine.empty_caches("mock"))
    for action, taken in times.items():
        yield Row(f"a miss, {action}: 100,000 entries / 1 ms", pair(taken, 1e-3), taken / 1e-3, at_most=1)


def memory(machine: Machine) -> Iterator[Row]:
    size = report([OUT / "cycles"], machine.empty_caches())
    figures = f"{size['late'] / 2**20:.1f} / {size['early'] / 2**20:.1f} MiB"
    yield Row("memory: 1,000,000 cycles / 100,000", figures, size["late"] / size["early"], at_most=1.01)


def layer(machine: Machine) -> Iterator[Row]:
    pyopencl: Command = ["/usr/bin/python3", ROOT / "tests/suites/layer/clients/pyopencl_squares.py"]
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
            "with": partial(wall_seconds, command, alone | UNDER_LAYER),
        }
        in_turn(2, runs)
        output([OCLSHIM, "cache", "wait"], alone)
        in_turn(1, runs)
        times = in_turn(5 if machine.driver == "nvidia" else 101 if targets is None else 15, runs)
        without, layered = times["without"], times["with"]
        if targets is None:
            yield Row(
                f"{name}: with the layer / without",
                pair(layered, without),
                layered / without,
                at_most=machine.target(pocl=1.03),
            )
        else:
            yield Row(
                f"{name}: without the layer / with",
                pair(without, layered),
                without / layered,
                at_least=machine.target(**targets),
            )


def batch(machine: Machine) -> Iterator[Row]:
    kernels = darktable_kernels()
    files = sorted(kernels.glob("*.cl"))
    darktable = machine.folder()
    for index, file in enumerate(files):
        (darktable / f"{index}.cl").write_bytes(file.read_bytes())
        (darktable / f"{index}.flags").write_text(f"-I {kernels}")
    # Enough programs for many cores would take a small machine too long.
    variety = ["12", "all-types"] if machine.cores >= 8 else []
    works: list[tuple[str, Path, Command]] = [
        ("darktable's", darktable, ["build", *files, "--", "-I", kernels]),
        ("OpenCV's", opencv_programs(machine, *variety), ["warm", recording(machine, *variety)]),
    ]
    jobs = min(machine.cores, 8)
    for name, folder, (verb, *rest) in works:

        def cold(jobs: int, verb: str | Path = verb, rest: Command = rest) -> float:
            return wall_seconds([OCLSHIM, verb, "-j", str(jobs), *rest], machine.empty_caches())

        def plain(folder: Path = folder) -> float:
            return wall_seconds([OUT / "get_programs", "driver", folder], machine.empty_caches())

        runs: dict[str, Callable[[], float]] = {
            "plain": plain,
            "one": partial(cold, 1),
            "many": partial(cold, jobs),
        }
        times = in_turn(1 if verb == "build" else 3, runs)
        measure, many = f"cold batch of {name} {count_in(folder)} programs", times["many"]
        yield Row(
            f"{measure}: a plain serial build / {jobs} jobs",
            pair(times["plain"], many),
            times["plain"] / many,
        )
        yield Row(f"{measure}: 1 job / {jobs}", pair(times["one"], many), times["one"] / many)


PARTS: dict[str, Callable[[Machine], Iterator[Row]]] = {
    part.__name__: part
    for part in [
        *(warm_start, shared_headers, ask_again, opencv_frames, many_entries, explain_misses, memory),
        *(layer, first_run, library_first_run, busy_machine, new_machine, fleet_start, many_bundled, batch),
    ]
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
