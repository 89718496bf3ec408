"""Compiles and links every C and C++ block of the README and docs/, and runs the Python example.

A block that is followed by "It prints `TEXT`" is also run, and must print that.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
STAGE = ROOT / "build/stage"
BLOCK = re.compile(r"^( *)```(c|cpp)\n(.*?)^\1```\n(?:\s*It prints `(.*?)`)?", re.MULTILINE | re.DOTALL)
COMPILERS = {
    "c": [*shlex.split(os.environ.get("CC", "cc")), "-std=c99", "-x", "c"],
    "cpp": [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++11", "-x", "c++"],
}
FLAGS = [
    *("-Wall", "-Wextra", "-Werror", f"-I{STAGE}/include", f"-I{STAGE}/include/oclshim/boost-overlay"),
    *("-isystem", "/usr/include/opencv4", f"-L{STAGE}/lib", "-Wl,--as-needed"),
    *("-loclshim", "-lOpenCL", "-lopencv_core", "-pthread"),
]


@dataclass
class Block:
    page: Path
    line: int
    language: str
    code: str
    prints: str | None


class Failure(Exception):
    pass


def blocks(page: Path) -> Iterator[Block]:
    text = page.read_text(encoding="utf-8")
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start(3)) + 1
        yield Block(page.relative_to(ROOT), line, match[2], match[3], match[4])


def expect(command: list[str], folder: str, text: str = "", status: int = 0, feed: str = "") -> None:
    """Runs a command on PoCL with caches of its own. It must print `text`, or fail with it in its message."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OCLSHIM_")}
    variables |= {"HOME": folder, "XDG_CACHE_HOME": folder, "LD_LIBRARY_PATH": f"{STAGE}/lib"}
    variables["OPENCV_OPENCL_DEVICE"] = ":CPU:"
    on_pocl = [f"{ROOT}/scripts/with-driver.sh", "pocl", *command]
    ended = subprocess.run(
        on_pocl, check=False, input=feed, env=variables, cwd=folder, capture_output=True, text=True
    )
    is_expected = text in ended.stderr if status else not text or text == ended.stdout.strip()
    if ended.returncode != status or not is_expected:
        raise Failure(f"{command[0]} gave status {ended.returncode}, and:\n{ended.stdout}{ended.stderr}")


def check_block(block: Block, folder: str) -> None:
    kind = [] if re.search(r"\bmain\(", block.code) else ["-shared", "-fPIC", "-Wl,--no-undefined"]
    code = f'#line {block.line} "{block.page}"\n{block.code}'
    expect([*COMPILERS[block.language], "-", "-o", "block", *kind, *FLAGS], folder, feed=code)
    if block.prints:
        expect(["./block"], folder, block.prints)


def check_python_example(folder: str) -> None:
    command = [sys.executable, f"{ROOT}/examples-python/scale.py"]
    expect([*command, "6"], folder, "scale(7) = 42, compiled")
    expect([f"{STAGE}/bin/oclshim", "cache", "wait"], folder)
    expect([*command, "6"], folder, "scale(7) = 42, from the cache")
    expect([*command, "nonesuch"], folder, "scale.cl:1", status=1)


def check_migration_table(_folder: str) -> None:
    """It covers each program call in Khronos's header, and names only what ours has."""
    page = (ROOT / "docs/migration.md").read_text(encoding="utf-8")
    theirs = re.findall(
        r"^cl\w*(?:Program|Compiler)\w*(?=\()", Path("/usr/include/CL/cl.h").read_text(), re.MULTILINE
    )
    missing = set(theirs) - set(re.findall(r"\w+", page))
    ours = set(re.findall(r"\w+", (STAGE / "include/oclshim.h").read_text()))
    unknown = set(re.findall(r"\boclshim_\w+", page)) - ours
    if missing or unknown or not theirs:
        raise Failure(f"it lacks {sorted(missing)}, and oclshim.h lacks {sorted(unknown)}")


def passes(name: str, check: Callable[[str], None]) -> bool:
    with tempfile.TemporaryDirectory(prefix="oclshim-docs-") as folder:
        try:
            check(folder)
        except Failure as failure:
            print(f"FAILED {name}: {failure}")
            return False
    return True


def main() -> None:
    found = [
        block for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] for block in blocks(page)
    ]
    checks: dict[str, Callable[[str], None]] = {f"{b.page}:{b.line}": partial(check_block, b) for b in found}
    checks |= {"the Python example": check_python_example, "the migration table": check_migration_table}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, checks.keys(), checks.values()))
    print(f"{len(found)} blocks of code, of which {sum(bool(block.prints) for block in found)} are run")
    print(f"{results.count(True)} passed, {results.count(False)} failed, 0 skipped")
    sys.exit(not found or not all(results))


if __name__ == "__main__":
    main()
