"""Runs real applications plain, cold and warm, checks them, and prints their times.

Every run must give the same result, and the warm one must send the driver no source build, compile or link.
The same is required of the second of two short containers that share only oclshim's cache.
"""

import argparse
import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from account import OCLSHIM, THROUGH_OCLSHIM, Account, Failure, Run, Skip, Variables
from applications import APPLICATIONS, Application

HEADINGS = [
    "Application",
    "Driver",
    "Builds",
    "Plain, first",
    "Cold",
    "Storing",
    "Plain, again",
    "Warm",
    "New machine",
    "Cold / first",
    "Again / warm",
]
LEGEND = """Seconds, from one run each. A plain run has the driver's cache and the application's own: empty
at first, then full. Cold starts with every cache empty, and Storing is `oclshim cache wait` after it.
Warm has our cache and the driver's, but not the application's own. A new machine has only a bundle that
was packed from our cache. Builds counts compiles and links too."""


class Installation:
    """An application in an account of its own."""

    def __init__(self, home: Path, application: Application, driver: str, variables: Variables) -> None:
        self.home, self.application = home, application
        self.account = Account(home, driver, application.variables | variables)
        if application.prepare:
            application.prepare(home, self.account.variables)

    def remove_own_cache(self) -> None:
        if self.application.own_cache:
            shutil.rmtree(self.home / ".cache" / self.application.own_cache, ignore_errors=True)

    def run(self, name: str, *prefix: str) -> Run:
        """Where the application's result is a file, the run's `out` is that file's hash."""
        run = self.account.run(name, [*prefix, *self.application.command])
        run.check_status()
        if self.application.expected_output.encode() not in run.out:
            raise Failure(f"the {name} run did not say `{self.application.expected_output}`:\n{run.printed}")
        if self.application.result:
            written = self.home / self.application.result
            run = replace(run, out=hashlib.sha256(written.read_bytes()).hexdigest().encode())
            written.unlink()
        return run


def check_results(first: Run, others: dict[str, Run]) -> None:
    if not first.out or not first.compiled:
        raise Failure("the plain run gave no result, or built no program")
    for name, run in others.items():
        if run.out != first.out:
            raise Failure(f"the {name} run gave {run.out!r}, and the first plain run {first.out!r}")


def measure(application: Application, driver: str, folder: Path) -> list[str]:
    """Gives the figures for the table."""
    plain = Installation(folder / "plain", application, driver, {})
    first = plain.run("first")
    if driver in application.own_cache_is_wrong_on:
        plain.remove_own_cache()
    again = plain.run("second")

    cached = Installation(folder / "cached", application, driver, {})
    cold = cached.run("cold", *THROUGH_OCLSHIM)
    storing = cached.account.wait_for_stores()
    # The application's own cache would answer first, and leave ours untested.
    cached.remove_own_cache()
    warm = cached.run("warm", *THROUGH_OCLSHIM)

    cached.account.wait_for_stores()
    bundle = str(folder / "shipped.bundle")
    cached.account.run(
        "pack", [OCLSHIM, "pack", str(cached.home / ".cache/oclshim"), "-o", bundle]
    ).check_status()
    # In the same place, since the application's flags may name its home.
    shutil.rmtree(cached.home)
    new = Installation(cached.home, application, driver, {"OCLSHIM_CACHE_PATH": bundle}).run(
        "new", *THROUGH_OCLSHIM
    )

    check_results(first, {"second plain": again, "cold": cold, "warm": warm, "new machine's": new})
    warm.check_warm("the warm run")
    new.check_warm("the new machine's run")
    seconds = [first.seconds, cold.seconds, storing, again.seconds, warm.seconds, new.seconds]
    ratios = [cold.seconds / first.seconds, again.seconds / warm.seconds]
    return [str(first.compiled), *(f"{each:.2f}" for each in seconds), *(f"{each:.2f}x" for each in ratios)]


def container_command() -> list[str]:
    """The prefix that makes a command PID 1 of a new namespace, where its exit kills every other process."""
    unshare = ["unshare", "-pf", "--kill-child", "--mount-proc"]
    for command in (unshare, [*unshare, "--map-root-user"]):
        tried = subprocess.run([*command, "true"], capture_output=True, text=True, check=False)
        if tried.returncode == 0:
            return command
    raise Skip(f"this user may not make a PID namespace ({tried.stderr.strip()})")


def check_containers(application: Application, driver: str, folder: Path) -> list[str]:
    """Each container starts with a new home, and so with the driver's cache empty. It gives no figures."""
    prefix = [*container_command(), *THROUGH_OCLSHIM]
    plain = Installation(folder / "plain", application, driver, {}).run("first")
    volume = {"OCLSHIM_CACHE_DIR": str(folder / "volume")}
    runs: dict[str, Run] = {}
    for name in ("first container's", "second container's"):
        runs[name] = Installation(folder / "home", application, driver, volume).run("container", *prefix)
        shutil.rmtree(folder / "home")
    check_results(plain, runs)
    first, second = runs.values()
    second.check_warm("the second container")
    print(f"The first container took {first.seconds:.2f} s, and the second {second.seconds:.2f} s.")
    return []


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(HEADINGS, *rows, strict=True)]
    for row in [HEADINGS, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--apps", nargs="*", type=str.lower, choices=APPLICATIONS, help="default: all")
    parser.add_argument("--drivers", nargs="*", help="default: each application's usual ones")
    arguments = parser.parse_args()

    checks: list[tuple[str, str, str, Callable[[Application, str, Path], list[str]]]] = []
    for name in arguments.apps or APPLICATIONS:
        for driver in arguments.drivers or APPLICATIONS[name].drivers:
            checks.append((f"{name} on {driver}", name, driver, measure))
            if APPLICATIONS[name].in_containers:
                checks.append((f"{name} on {driver}, in containers", name, driver, check_containers))

    rows: list[list[str]] = []
    passed = failed = skipped = 0
    for title, name, driver, check in checks:
        print(f"== {title}", flush=True)
        with tempfile.TemporaryDirectory(prefix="oclshim-app-", ignore_cleanup_errors=True) as folder:
            try:
                if figures := check(APPLICATIONS[name], driver, Path(folder)):
                    rows.append([name, driver, *figures])
                passed += 1
            except Skip as why:
                skipped += 1
                print(f"skipped {title}, because {why}")
            except (Failure, OSError, subprocess.SubprocessError) as failure:
                failed += 1
                print(f"FAILED {title}: {failure}", flush=True)
    if rows:
        print_table(rows)
        print(LEGEND)
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
