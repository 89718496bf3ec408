"""Runs real applications plain, cold and warm, checks them, and prints their times.

Every run must give the same result, and the warm one must send the driver no source build, compile or link.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from applications import APPLICATIONS, OCLSHIM, ROOT, Application, Variables

LIMIT_SECONDS = 900
HEADINGS = [
    "Application",
    "Driver",
    "Builds",
    "Plain, first",
    "Cold",
    "Storing",
    "Plain, again",
    "Warm",
    "Cold / first",
    "Again / warm",
]
LEGEND = """Seconds, from one run each. A plain run has the driver's cache and the application's own: empty
at first, then full. Cold starts with every cache empty, and Storing is `oclshim cache wait` after it.
Warm has our cache and the driver's, but not the application's own. Builds counts compiles and links too."""


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    result: bytes
    # The calls that reached the driver: "source" and "binary" builds, "compile" and "link".
    calls: Counter[str]

    @property
    def compiled(self) -> int:
        return self.calls.total() - self.calls["binary"]


class Account:
    """A new user's home, with every cache empty, in which one application runs on one driver."""

    def __init__(self, home: Path, application: Application, driver: str) -> None:
        self.home, self.application = home, application
        self.log = home / "oclshim.log"
        selection = (ROOT / f"build/drivers/{driver}.env").read_text().splitlines()
        self.variables: Variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TMPDIR": str(home),
            "XDG_CACHE_HOME": str(home / ".cache"),
            "OCLSHIM_LOG": str(self.log),
            **dict(line.split("=", 1) for line in selection),
            **application.variables,
        }
        (home / ".cache").mkdir(parents=True)
        self.log.touch()
        if application.prepare:
            application.prepare(home, self.variables)

    def remove_own_cache(self) -> None:
        if self.application.own_cache:
            shutil.rmtree(self.home / ".cache" / self.application.own_cache, ignore_errors=True)

    def execute(self, command: list[str], variables: Variables) -> tuple[float, bytes]:
        start = time.monotonic()
        ended = subprocess.run(
            command,
            cwd=self.home,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LIMIT_SECONDS,
            check=False,
        )
        if ended.returncode != 0:
            printed = (ended.stdout + ended.stderr).decode(errors="replace")
            raise Failure(f"`{' '.join(command)}` gave {ended.returncode}:\n{printed[-3000:]}")
        return time.monotonic() - start, ended.stdout

    def run(self, name: str, *prefix: str) -> Run:
        counted = self.home / f"{name}.calls"
        counted.touch()
        layer = {
            "OPENCL_LAYERS": str(ROOT / "build/tests/apps/libcounting_layer.so"),
            "COUNTED_BUILDS": str(counted),
        }
        seconds, result = self.execute([*prefix, *self.application.command], layer)
        if self.application.says.encode() not in result:
            raise Failure(f"the {name} run did not say `{self.application.says}`:\n{result.decode()}")
        if self.application.result:
            written = self.home / self.application.result
            result = hashlib.sha256(written.read_bytes()).hexdigest().encode()
            written.unlink()
        return Run(seconds, result, Counter(counted.read_text().split()))


def measure(application: Application, driver: str, folder: Path) -> list[str]:
    plain = Account(folder / "plain", application, driver)
    first = plain.run("first")
    if driver in application.own_cache_is_wrong_on:
        plain.remove_own_cache()
    again = plain.run("second")
    if not first.result or not first.compiled:
        raise Failure("the plain run gave no result, or built no program")

    cached = Account(folder / "cached", application, driver)
    cold = cached.run("cold", OCLSHIM, "run", "--")
    storing, _ = cached.execute([OCLSHIM, "cache", "wait"], {})
    # Its own cache would answer first, and leave ours untested.
    cached.remove_own_cache()
    warm = cached.run("warm", OCLSHIM, "run", "--")

    for name, run in {"second plain": again, "cold": cold, "warm": warm}.items():
        if run.result != first.result:
            raise Failure(f"the {name} run gave {run.result!r}, and the first {first.result!r}")
    if warm.compiled or not warm.calls["binary"]:
        raise Failure(f"the warm run sent the driver {dict(warm.calls)}; the log:\n{cached.log.read_text()}")
    seconds = [first.seconds, cold.seconds, storing, again.seconds, warm.seconds]
    ratios = [cold.seconds / first.seconds, again.seconds / warm.seconds]
    return [str(first.compiled), *(f"{each:.2f}" for each in seconds), *(f"{each:.2f}x" for each in ratios)]


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(HEADINGS, *rows, strict=True)]
    for row in [HEADINGS, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--apps", nargs="*", type=str.lower, choices=APPLICATIONS, help="default: all")
    parser.add_argument("--drivers", nargs="*", help="default: each application's usual ones")
    arguments = parser.parse_args()

    rows: list[list[str]] = []
    failed = skipped = 0
    for name in arguments.apps or APPLICATIONS:
        for driver in arguments.drivers or APPLICATIONS[name].drivers:
            missing = ROOT / f"build/drivers/{driver}.missing"
            if missing.exists():
                skipped += 1
                print(f"skipped {name} on {driver}, because {missing.read_text().strip()}")
                continue
            print(f"== {name} on {driver}", flush=True)
            with tempfile.TemporaryDirectory(prefix="oclshim-app-", ignore_cleanup_errors=True) as folder:
                try:
                    rows.append([name, driver, *measure(APPLICATIONS[name], driver, Path(folder))])
                except (Failure, OSError, subprocess.SubprocessError) as failure:
                    failed += 1
                    print(f"FAILED {name} on {driver}: {failure}", flush=True)
    if rows:
        print_table(rows)
        print(LEGEND)
    print(f"{len(rows)} passed, {failed} failed, {skipped} skipped")
    return int(failed > 0 or not rows)


if __name__ == "__main__":
    sys.exit(main())
