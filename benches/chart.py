"""Draws times as a bar chart."""

from html import escape

WIDTH, LEFT, LONGEST, ROW, TOP = 720, 240, 400, 30, 44


def draw(title: str, bars: list[tuple[str, float, bool]]) -> str:
    """Each bar is a label, its seconds, and whether it stands out."""
    height = TOP + ROW * len(bars) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="14">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for index, (label, seconds, stands_out) in enumerate(bars):
        top, length = TOP + index * ROW, LONGEST * seconds / max(bar[1] for bar in bars)
        parts += [
            f'<text x="{LEFT - 8}" y="{top + 15}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LEFT}" y="{top}" width="{length:.1f}" height="20" fill="{"#1667b8" if stands_out else "#a8b0b8"}"/>',
            f'<text x="{LEFT + length + 6:.1f}" y="{top + 15}">{seconds:.2f} s</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
