"""Starts the `oclshim` command, which is in the package's folder so that the library finds it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from ._native import COMMAND


def _original_variables() -> dict[bytes, bytes]:
    """In the C locale Python sets LC_CTYPE as it starts, which would change the application under `oclshim run`."""
    try:
        assignments = Path("/proc/self/environ").read_bytes().split(b"\0")
    except OSError:
        return {os.fsencode(name): os.fsencode(value) for name, value in os.environ.items()}
    return dict(each.split(b"=", 1) for each in assignments if each.find(b"=") > 0)


def main() -> None:
    if sys.platform == "win32":
        # Windows has no exec. The console sends Ctrl-C to the command too, which decides how to end.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([COMMAND, *sys.argv[1:]]))
    else:
        # Python ignores these signals, and what `oclshim run` starts would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execve(COMMAND, [COMMAND, *sys.argv[1:]], _original_variables())


if __name__ == "__main__":
    main()
