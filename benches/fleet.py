"""The benchmark's part for a shared cache."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from machine import LAYER, OCLSHIM, OUT, ROOT, Machine, Row, Variables, in_turn, output, pair, wall_seconds


@contextmanager
def valkey(folder: Path) -> Iterator[str]:
    """Runs a server on loopback, and gives its URL."""
    output(["make", "-s", "-C", ROOT / "tests/suites/remote", "servers"], dict(os.environ))
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        program = ROOT / "build/tests/remote/servers/bin/valkey-server"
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


def remote_start(machine: Machine) -> Iterator[Row]:
    folder = machine.folder()
    key, log = folder / "key", folder / "log"
    trusted = output([OCLSHIM, "keygen", key], {}).decode()
    warm: Variables = {"OCLSHIM_CACHE_DIR": str(folder / "cache")}

    def run(variables: Variables) -> tuple[float, list[str]]:
        """On a machine whose other caches are empty. Gives the time, and what the log says of each program."""
        log.write_text("")
        layered = {"OPENCL_LAYERS": str(LAYER), "OPENCV_OPENCL_CACHE_ENABLE": "0", "OCLSHIM_LOG": str(log)}
        seconds = wall_seconds([OUT / "opencv_pipeline"], machine.empty_caches() | layered | variables)
        return seconds, [" ".join(line.split()[1:3]) for line in log.read_text().splitlines()]

    count = run(warm | {"OCLSHIM_CACHE_STORE": "now"})[1].count("miss built")

    def served(tier: str, variables: Variables) -> float:
        seconds, verdicts = run(variables)
        if not count or verdicts.count(f"hit {tier}") != count:
            sys.exit(f"not all {count} programs came from the {tier}:\n{log.read_text()}")
        return seconds

    with valkey(folder) as url:
        reader = {"OCLSHIM_REMOTE": url, "OCLSHIM_REMOTE_TRUST": trusted}
        output([OCLSHIM, "cache", "push"], warm | reader | {"OCLSHIM_REMOTE_SIGNING_KEY": str(key)})
        times = in_turn(5, {"remote": lambda: served("remote", reader), "disk": lambda: served("disk", warm)})
    remote, local = times["remote"], times["disk"]
    measure = f"a new machine's first run of {count} programs: from Valkey on loopback / a local warm run"
    yield Row(measure, pair(remote, local), remote / local, at_most=1.5)
