"""The sets of programs that the benchmark gets."""

import os
import sys
from functools import cache
from pathlib import Path

from machine import OCLSHIM, OUT, ROOT, Command, Machine, Variables, output, report

NO_OPENCV_CACHE: Variables = {"OPENCV_OPENCL_CACHE_ENABLE": "0"}


@cache
def recording(machine: Machine, *arguments: str) -> Path:
    folder = machine.folder()
    command: Command = [OCLSHIM, "run", "--record", folder, "--", OUT / "opencv_pipeline", *arguments]
    output(command, machine.empty_caches() | NO_OPENCV_CACHE | {"OCLSHIM_CACHE": "readonly"})
    return folder


@cache
def opencv_programs(machine: Machine, *arguments: str) -> Path:
    """What OpenCV builds for twelve image operations, as 0.cl, 0.flags, 1.cl and so on."""
    return unpacked(machine, sorted(recording(machine, *arguments).iterdir()))


def source_in(recorded: Path) -> bytes:
    return output([OCLSHIM, "inspect", "--source", recorded], {})


def unpacked(machine: Machine, recorded: list[Path]) -> Path:
    folder = machine.folder()
    for index, file in enumerate(recorded):
        (folder / f"{index}.cl").write_bytes(source_in(file))
        (folder / f"{index}.flags").write_text(
            report([OCLSHIM, "inspect", "--json", file], {})["flags"] or ""
        )
    return folder


def darktable_kernels() -> Path:
    package = output([ROOT / "scripts/fetch-package.sh", "darktable"], dict(os.environ)).decode().strip()
    return Path(package) / "usr/share/darktable/kernels"


def darktable_basic(machine: Machine) -> Path:
    folder, kernels = machine.folder(), darktable_kernels()
    (folder / "0.cl").write_bytes((kernels / "basic.cl").read_bytes())
    (folder / "0.flags").write_text(f"-I {kernels}")
    return folder


def pyfai_integrator(machine: Machine) -> Path:
    folder = machine.folder()
    command: Command = ["/usr/bin/python3", ROOT / "tests/apps/workloads/integrate.py"]
    output(
        [OCLSHIM, "run", "--record", folder, "--", *command],
        machine.empty_caches() | {"OCLSHIM_CACHE": "readonly"},
    )
    return unpacked(machine, [next(file for file in folder.iterdir() if b"csr_integrate" in source_in(file))])


@cache
def programs_with_headers(machine: Machine) -> Path:
    """Twelve programs that share a dozen headers of 4 kB."""
    folder = machine.folder()
    (folder / "include").mkdir()
    for header in range(12):
        helpers = (
            f"inline float h{header}_{n}(float x) {{ return x * {n}.5f + {header}; }}\n" for n in range(70)
        )
        (folder / f"include/{header}.h").write_text("".join(helpers))
    for index in range(12):
        includes = "".join(f'#include "{header}.h"\n' for header in range(12))
        (folder / f"{index}.cl").write_text(
            f"{includes}kernel void k(global float *o) {{ *o = h{index}_1(*o); }}\n"
        )
        (folder / f"{index}.flags").write_text(f"-I {folder}/include")
    return folder


def count_in(folder: Path) -> int:
    return len(list(folder.glob("*.cl")))


def get_programs(way: str, folder: Path, variables: Variables, from_binaries: bool) -> float:
    figures = report([OUT / "get_programs", way, folder], variables)
    if figures["from_binaries"] != count_in(folder) * from_binaries:
        sys.exit(f"{way} made {figures['from_binaries']} of {count_in(folder)} programs from binaries")
    return float(figures["seconds"])
