"""A new user's home, with every cache empty, in which commands run on one driver."""

import os
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OCLSHIM = str(ROOT / "build/stage/bin/oclshim")
THROUGH_OCLSHIM = [OCLSHIM, "run", "--"]
LIMIT_SECONDS = 900

Variables = dict[str, str]


class Failure(Exception):
    pass


class Skip(Exception):
    pass


@dataclass(frozen=True)
class Run:
    command: list[str]
    seconds: float
    status: int
    out: bytes
    err: bytes
    # What oclshim logged.
    log: str
    # The calls that reached the driver: "source" and "binary" builds, "compile" and "link".
    calls: Counter[str]

    @property
    def compiled(self) -> int:
        return self.calls.total() - self.calls["binary"]

    @property
    def printed(self) -> str:
        return (self.out + self.err).decode(errors="replace")[-3000:]

    def check_status(self) -> None:
        if self.status != 0:
            raise Failure(f"`{' '.join(self.command)}` gave {self.status}:\n{self.printed}")

    def check_warm(self, name: str) -> None:
        """It must have loaded a binary, and sent the driver no source build, compile or link."""
        if self.compiled or not self.calls["binary"]:
            raise Failure(f"{name} sent the driver {dict(self.calls)}; the log:\n{self.log}")


class Account:
    def __init__(self, home: Path, driver: str, variables: Variables) -> None:
        missing = ROOT / f"build/drivers/{driver}.missing"
        if missing.exists():
            raise Skip(missing.read_text().strip())
        selection = (ROOT / f"build/drivers/{driver}.env").read_text().splitlines()
        self.home = home
        self.variables: Variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TMPDIR": str(home),
            "XDG_CACHE_HOME": str(home / ".cache"),
            **dict(line.split("=", 1) for line in selection),
            **variables,
        }
        (home / ".cache").mkdir(parents=True)

    def run(self, name: str, command: list[str]) -> Run:
        """Runs a command above the counting layer. Each run in an account needs a name of its own."""
        counted, log = self.home / f"{name}.calls", self.home / f"{name}.log"
        counted.touch()
        log.touch()
        observers = {
            "OPENCL_LAYERS": str(ROOT / "build/tests/apps/libcounting_layer.so"),
            "COUNTED_BUILDS": str(counted),
            "OCLSHIM_LOG": str(log),
        }
        start = time.monotonic()
        ended = subprocess.run(
            command,
            cwd=self.home,
            env=self.variables | observers,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LIMIT_SECONDS,
            check=False,
        )
        seconds, calls = time.monotonic() - start, Counter(counted.read_text().split())
        return Run(command, seconds, ended.returncode, ended.stdout, ended.stderr, log.read_text(), calls)

    def wait_for_stores(self) -> float:
        """Gives the seconds that `oclshim cache wait` took."""
        run = self.run("wait", [OCLSHIM, "cache", "wait"])
        run.check_status()
        return run.seconds
