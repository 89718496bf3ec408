"""The applications, each with the smallest job that makes it build programs and run kernels."""

import hashlib
import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from account import OCLSHIM, ROOT, Variables

WORKLOADS = ROOT / "tests/apps/workloads"
# Debian's packages are for Debian's Python.
DEBIAN_PYTHON = "/usr/bin/python3"
BOTH_POCLS = ("pocl", "pocl7")


@dataclass(frozen=True)
class Application:
    command: list[str]
    drivers: tuple[str, ...] = ("pocl",)
    variables: Variables = field(default_factory=dict)
    # Fills its working folder, which is also its HOME.
    prepare: Callable[[Path, Variables], None] | None = None
    # The file that holds its result, if the standard output does not.
    result: str | None = None
    # What its standard output holds when it has done the job with OpenCL.
    expected_output: str = ""
    # Where it keeps binaries itself, under XDG_CACHE_HOME.
    own_cache: str | None = None
    # The drivers on which that cache gives it wrong results, so that a user must do without it.
    own_cache_is_wrong_on: tuple[str, ...] = ()
    # Whether it is also run in short containers.
    in_containers: bool = False


def draw_photo(home: Path, variables: Variables) -> None:
    picture = "-f lavfi -i testsrc2=size=256x256 -frames 1 photo.png"
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *picture.split()], cwd=home, check=True)


def compile_java(home: Path, variables: Variables) -> None:
    source = WORKLOADS / "Squares.java"
    subprocess.run(["javac", "-cp", "/usr/share/java/lwjgl.jar", "-d", home, source], check=True)


def set_up_darktable(home: Path, variables: Variables) -> None:
    draw_photo(home, variables)
    # Darktable builds every program in programs.conf, which takes PoCL minutes. This job needs only basic.cl.
    installed = Path("/usr/share/darktable")
    shutil.copytree(installed, home / "data", copy_function=lambda file, link: Path(link).symlink_to(file))
    listed = home / "data/kernels/programs.conf"
    basic = [line for line in listed.read_text().splitlines(keepends=True) if line.startswith("basic.cl")]
    listed.unlink()
    listed.write_text("".join(basic))

    info = subprocess.run([OCLSHIM, "info", "--json"], env=variables, capture_output=True, check=True)
    name = json.loads(info.stdout)["platforms"][0]["devices"][0]["name"]
    device = "cldevice_v4_" + re.sub("[^a-z0-9]", "", name.lower())
    settings = {
        # Darktable turns a CPU device off, unless its settings already hold a benchmark of that device.
        device: "0 1000 0 16 16 128 0 0 1.0 0.0",
        "opencl_checksum": "OFF",
        # Darktable puts its -I folder in quotes, and PoCL 3.1 then does not find it.
        f"{device}_building": f"-cl-fast-relaxed-math -I{installed}/kernels",
    }
    (home / ".config/darktable").mkdir(parents=True)
    (home / ".config/darktable/darktablerc").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))


WORD = "shim"
WORD_HASH = hashlib.md5(WORD.encode()).hexdigest()

APPLICATIONS = {
    "pyfai": Application(
        [DEBIAN_PYTHON, str(WORKLOADS / "integrate.py")],
        BOTH_POCLS,
        own_cache="pyopencl",
        own_cache_is_wrong_on=("pocl7",),
    ),
    "openmm": Application(
        [DEBIAN_PYTHON, str(WORKLOADS / "dynamics.py")], BOTH_POCLS, expected_output="kJ/mol"
    ),
    "gegl": Application(
        shlex.split(
            "gegl photo.png -o result.ppm -- gaussian-blur brightness-contrast contrast=1.2 edge-sobel"
        ),
        BOTH_POCLS,
        # With any tolerance, babl chooses among inexact conversions by timing them.
        variables={"GEGL_USE_OPENCL": "cpu", "BABL_TOLERANCE": "0.0"},
        prepare=draw_photo,
        result="result.ppm",
        in_containers=True,
    ),
    "hashcat": Application(
        shlex.split(f"hashcat -m 0 -a 3 -O -D 1 --quiet --potfile-disable {WORD_HASH} ?l?l?l?l"),
        expected_output=f"{WORD_HASH}:{WORD}",
        own_cache="hashcat",
    ),
    "pyopencl": Application(
        [str(ROOT / "build/python/pyopencl/bin/python"), str(WORKLOADS / "arrays.py")], own_cache="pyopencl"
    ),
    "lwjgl": Application(
        shlex.split("java -cp /usr/share/java/lwjgl.jar:. -Djava.library.path=/usr/lib/jni Squares"),
        BOTH_POCLS,
        prepare=compile_java,
        expected_output=f"total {sum(number * number for number in range(1000))}",
    ),
    "ffmpeg": Application(
        shlex.split(
            "ffmpeg -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl -f lavfi"
            " -i testsrc2=size=128x128:rate=3:duration=1"
            " -vf format=rgba,hwupload,avgblur_opencl,unsharp_opencl,sobel_opencl,hwdownload,format=rgba"
            " -f framemd5 -"
        )
    ),
    "darktable": Application(
        shlex.split("darktable-cli photo.png result.ppm --core --datadir data -d perf"),
        prepare=set_up_darktable,
        result="result.ppm",
        expected_output="`output color profile' on GPU",
        own_cache="darktable",
    ),
}
