"""Runs piglit's OpenCL tests plain, cold and warm, with oclshim's default settings.

Each test must give the same verdicts all three times, whether or not the driver passes it. In the warm
pass, each valid program that the driver alone passes must come from the cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from account import THROUGH_OCLSHIM, Account, Failure, Run, Skip

# Each is a program in piglit's bin/, after "cl-".
API_TESTS = [
    *("api-build-program", "api-compile-program", "api-link-program", "api-unload-compiler"),
    *("api-create-program-with-binary", "api-create-program-with-source", "api-retain_release-program"),
    *("api-get-program-build-info", "api-get-program-info"),
    *("api-create-kernel", "api-create-kernels-in-program", "api-retain_release-kernel"),
    *("api-get-kernel-arg-info", "api-get-kernel-info", "api-get-kernel-work-group-info"),
    *("api-set-kernel-arg", "custom-run-simple-kernel", "program-predefined-macros"),
]
# The other tests are files for cl-program-tester, in tests/cl/program/.
# These do not build. Debian's package lacks the header that the last one includes.
INVALID_PROGRAMS = [
    *("build/fail/increment-float.cl", "build/fail/invalid-version-declaration.cl"),
    *("build/fail/warnings-as-errors.cl", "build/include-directories.cl"),
]
# These are valid. Between them they have build options, program-scope data, calls, images and local memory.
PROGRAMS = [
    *("build/disable-warnings.cl", "build/macro-definitions-with-values.cl"),
    *("build/optimization-options-cl11+.cl", "build/printf.cl", "build/version-declaration.cl"),
    *("execute/attributes.cl", "execute/calls-struct.cl", "execute/constant-load.cl"),
    *("execute/gegl-gamma-2-2-to-linear.cl", "execute/get-local-id.cl", "execute/global-offset.cl"),
    *("execute/image-read-2d.cl", "execute/local-memory.cl", "execute/program-scope-arrays.cl"),
    *("execute/sampler.cl", "execute/scalar-load-int.program_test", "execute/switch-case.cl"),
    "execute/builtin/atomic/atomic_add-global.cl",
]


def find_tests() -> dict[str, list[str]]:
    """The command of each test."""
    files = subprocess.check_output(["dpkg-query", "--listfiles", "piglit"], text=True).splitlines()
    tester = next(Path(file) for file in files if file.endswith("/bin/cl-program-tester"))
    programs = tester.parents[1] / "tests/cl/program"
    commands = {name: [tester.with_name(f"cl-{name}")] for name in API_TESTS}
    commands |= {name: [tester, programs / name] for name in INVALID_PROGRAMS + PROGRAMS}
    return {name: [str(path.resolve(strict=True)) for path in command] for name, command in commands.items()}


def run_pass(account: Account, label: str, prefix: list[str], tests: dict[str, list[str]]) -> dict[str, Run]:
    def run(name: str) -> Run:
        return account.run(f"{label}-{name.replace('/', '-')}", [*prefix, *tests[name]])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(tests, pool.map(run, tests), strict=True))


def verdicts(run: Run) -> list[str]:
    """The line of each subtest and of the whole test, then the exit status as a shell gives it."""
    lines = [line for line in run.out.decode(errors="replace").splitlines() if line.startswith("PIGLIT: ")]
    return [*lines, f"status {run.status if run.status >= 0 else 128 - run.status}"]


def result_of(run: Run) -> str:
    results = [line.split('"')[3] for line in verdicts(run) if line.startswith('PIGLIT: {"result"')]
    return results[-1] if results else "crash"


def compare(name: str, plain: Run, cold: Run, warm: Run) -> None:
    for label, run in {"cold": cold, "warm": warm}.items():
        if verdicts(run) != verdicts(plain):
            expected, actual = Counter(verdicts(plain)), Counter(verdicts(run))
            raise Failure(
                f"the {label} run gave {list(actual - expected)}, and the plain one {list(expected - actual)}."
                f"\nThe command: {' '.join(run.command)}\nIt printed:\n{run.printed}\nThe log:\n{run.log}"
            )
    if name in PROGRAMS and result_of(plain) == "pass":
        warm.check_warm("the warm run")


def check_driver(driver: str, tests: dict[str, list[str]], folder: Path) -> int:
    """Gives the number of tests that failed."""
    plain = run_pass(Account(folder / "plain", driver, {}), "plain", [], tests)
    account = Account(folder / "cached", driver, {})
    cold = run_pass(account, "cold", THROUGH_OCLSHIM, tests)
    account.wait_for_stores()
    warm = run_pass(account, "warm", THROUGH_OCLSHIM, tests)

    failed = 0
    for name in tests:
        try:
            compare(name, plain[name], cold[name], warm[name])
        except Failure as failure:
            failed += 1
            print(f"FAILED {name} on {driver}: {failure}")
    passed = [name for name, run in plain.items() if result_of(run) == "pass"]
    others = [f"{name} ({result_of(run)})" for name, run in plain.items() if name not in passed]
    print(f"The driver alone passes {len(passed)} of {len(tests)}. The others: {', '.join(others) or 'none'}")
    for label, runs in {"plain": plain, "cold": cold, "warm": warm}.items():
        calls = sum((run.calls for run in runs.values()), Counter[str]())
        print(f"The {label} pass sent the driver {dict(sorted(calls.items()))}")
    hits = sum(run.log.count("oclshim: hit disk") for run in warm.values())
    print(f"The warm pass had {hits} hits on disk.")
    if not hits:
        raise Failure("the warm pass had no hit, so its verdicts say nothing about the cache")
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drivers", nargs="+", required=True)
    parser.add_argument("--only", default="", help="run the tests whose names hold this text")
    arguments = parser.parse_args()
    tests = {name: command for name, command in find_tests().items() if arguments.only in name}

    ran = failed = skipped = 0
    for driver in arguments.drivers:
        print(f"== piglit on {driver}", flush=True)
        with tempfile.TemporaryDirectory(prefix="oclshim-piglit-", ignore_cleanup_errors=True) as folder:
            try:
                failed += check_driver(driver, tests, Path(folder))
                ran += len(tests)
            except Skip as why:
                skipped += len(tests)
                print(f"skipped {len(tests)} tests on {driver}, because {why}")
            except (Failure, subprocess.TimeoutExpired) as failure:
                failed, ran = failed + len(tests), ran + len(tests)
                print(f"FAILED every test on {driver}: {failure}")
    print(f"{ran - failed} passed, {failed} failed, {skipped} skipped")
    return int(failed > 0 or ran == 0)


if __name__ == "__main__":
    sys.exit(main())
