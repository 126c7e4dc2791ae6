"""A bar chart as SVG."""

from collections.abc import Mapping
from xml.sax.saxutils import escape

_LEFT, _WIDTH, _ROW = 130, 420, 28


def bar_chart(title: str, shares: Mapping[str, float], highlighted: str) -> str:
    """Draw shares from 0 to 1, the largest first."""
    height = _ROW * (len(shares) + 2)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 30}" height="{height}" '
        'font-family="sans-serif" font-size="14">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LEFT}" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (name, share) in enumerate(sorted(shares.items(), key=lambda bar: -bar[1])):
        top, end = 40 + _ROW * row, round(share * _WIDTH)
        colour = "#0b7285" if name == highlighted else "#adb5bd"
        lines += [
            f'<text x="{_LEFT - 8}" y="{top + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LEFT}" y="{top}" width="{end}" height="20" fill="{colour}"/>',
            f'<text x="{_LEFT + end + 6}" y="{top + 15}">{share:.3f}</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])
