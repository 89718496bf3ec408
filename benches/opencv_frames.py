"""<oclshim/opencv.hpp> beside OpenCV's own cv::ocl: a warm start, and a frame's kernel."""

import sys
from collections.abc import Iterator
from functools import partial

from machine import OCLSHIM, OUT, Machine, Row, Variables, in_turn, output, pair, report

SOURCES = {
    "small": "a small source",
    "large": "a 60 kB source",
    "generated": "a generated source",
    "failing": "a source that fails",
}
# What checking a dozen headers for edits may add to a frame.
HEADER_ALLOWANCE = 10e-6


def warm_seconds(way: str, variables: Variables) -> float:
    figures = report([OUT / "opencv_start", way], variables)
    if not figures["warm"]:
        sys.exit(f"{way} did not load every program from its cache")
    return float(figures["seconds"])


def opencv_frames(machine: Machine) -> Iterator[Row]:
    variables, ways = machine.empty_caches(), ["opencv", "oclshim"]
    for way in ways * 2:
        output([OUT / "opencv_start", way], variables)
        output([OCLSHIM, "cache", "wait"], variables)
    rounds = 21 if machine.driver == "nvidia" else 101
    start = in_turn(rounds, {way: partial(warm_seconds, way, variables) for way in ways})
    ours, theirs = start["oclshim"], start["opencv"]
    yield Row(
        "warm start: `opencv.hpp` / OpenCV",
        pair(ours, theirs),
        ours / theirs,
        at_most=1,
    )

    frames = report([OUT / "opencv_frames", machine.folder()], machine.empty_caches())
    for name, label in SOURCES.items():
        ours, theirs = frames[name]["oclshim"], frames[name]["opencv"]
        yield Row(
            f"a frame's `Kernel`, {label}: `opencv.hpp` / OpenCV",
            pair(ours, theirs),
            ours / theirs,
            at_most=1,
        )
    ours, allowed = (
        frames["headers"]["oclshim"],
        frames["headers"]["opencv"] + HEADER_ALLOWANCE,
    )
    measure = "a frame's `Kernel`, twelve headers: `opencv.hpp` / OpenCV plus 10 µs"
    yield Row(measure, pair(ours, allowed), ours / allowed, at_most=1)
