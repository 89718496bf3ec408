"""The benchmark's part for a shared cache."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from machine import (
    LAYER,
    OCLSHIM,
    OUT,
    ROOT,
    Machine,
    Row,
    Variables,
    in_turn,
    output,
    pair,
    report,
    wall_seconds,
)


@contextmanager
def valkey(folder: Path) -> Iterator[str]:
    """Runs a server on loopback, and gives its URL."""
    program = ROOT / "build/tests/remote/servers/valkey-server"
    if not program.exists():
        output(["make", "-s", "-C", ROOT / "tests/suites/remote", "servers"], dict(os.environ))
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        command = [str(program), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None and not is_listening(port):
                    time.sleep(0.01)
                yield f"valkey://127.0.0.1:{port}"
            finally:
                server.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


FLEET = 8


def fleet_start(machine: Machine) -> Iterator[Row]:
    """Machines with empty caches run the pipeline under the layer, and share a folder."""
    key = machine.folder() / "key"
    trusted = output([OCLSHIM, "keygen", key], {}).decode()
    plain = {"OPENCV_OPENCL_CACHE_ENABLE": "0"}

    def writer(store: Path) -> Variables:
        shared = {
            "OCLSHIM_REMOTE": str(store),
            "OCLSHIM_REMOTE_TRUST": trusted,
            "OCLSHIM_REMOTE_SIGNING_KEY": str(key),
        }
        own = {"OPENCL_LAYERS": str(LAYER), "OCLSHIM_LOG": str(machine.folder() / "log")}
        return machine.empty_caches() | plain | shared | own

    def run(fleet: list[Variables]) -> float:
        """Until the last application has ended."""
        with ThreadPoolExecutor(len(fleet)) as pool:
            seconds = max(pool.map(lambda one: wall_seconds([OUT / "opencv_pipeline"], one), fleet))
        for one in fleet:
            output([OCLSHIM, "cache", "wait"], one)
        return seconds

    store = machine.folder()
    fleet = [writer(store) for _ in range(FLEET)]
    together = run(fleet)
    programs = len(list(store.glob("v1/*.signed")))
    builds = sum(Path(one["OCLSHIM_LOG"]).read_text().count("miss built") for one in fleet)
    uploads = sum(report([OCLSHIM, "cache", "stats", "--json"], one)["remote"]["uploads"] for one in fleet)
    measure = f"{FLEET} machines that start together"
    yield Row(
        f"{measure}: builds that one waits for / programs",
        f"{builds} / {programs}",
        builds / programs,
        at_most=1,
    )
    later = uploads - programs
    yield Row(
        f"{measure}: later builds in the background / programs", f"{later} / {programs}", later / programs
    )
    apart = run([machine.empty_caches() | plain for _ in range(FLEET)])
    yield Row(f"{measure}, on this one: with the folder / plain", pair(together, apart), together / apart)
    alone = in_turn(
        5,
        {
            "writer": lambda: run([writer(machine.folder())]),
            "plain": lambda: run([machine.empty_caches() | plain]),
        },
    )
    first, second = alone["writer"], alone["plain"]
    yield Row(
        "one writer's first run, with an empty store / plain",
        pair(first, second),
        first / second,
        at_most=1.1,
    )
