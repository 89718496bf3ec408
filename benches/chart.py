"""Draws the warm start as a bar chart."""

from html import escape

LABELS: dict[str, str] = {
    "driver": "the driver alone, its cache warm",
    "boost": "Boost.Compute, offline cache",
    "opencv": "OpenCV, disk cache",
    "oclshim": "oclshim",
    "floor": "the floor: binaries in memory",
}
WIDTH, LEFT, LONGEST, ROW, TOP = 720, 240, 400, 30, 44


def draw(title: str, seconds: dict[str, float]) -> str:
    height = TOP + ROW * len(LABELS) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="14">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for index, (way, label) in enumerate(LABELS.items()):
        top, length = TOP + index * ROW, LONGEST * seconds[way] / max(seconds.values())
        parts += [
            f'<text x="{LEFT - 8}" y="{top + 15}" text-anchor="end">{label}</text>',
            f'<rect x="{LEFT}" y="{top}" width="{length:.1f}" height="20" fill="{"#1667b8" if way == "oclshim" else "#a8b0b8"}"/>',
            f'<text x="{LEFT + length + 6:.1f}" y="{top + 15}">{seconds[way] * 1e3:.1f} ms</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
