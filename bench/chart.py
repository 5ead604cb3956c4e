"""Draws the cost of a pure wait as an SVG bar chart."""

from html import escape

from .trips import WAITS, cell

_COLOURS = ("#9aa4b1", "#e0a030", "#1f6feb")
_WIDTH, _LEFT, _LONGEST, _BAR, _GAP, _TOP = 780, 325, 350, 15, 14, 84


def _text(x, y, words, attributes=""):
    return f'<text x="{x:g}" y="{y:g}" {attributes}>{escape(words)}</text>'


def _box(x, y, width, colour):
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{_BAR - 3}" rx="2" fill="{colour}"/>'


def draw(results):
    """`results` is what `trips.measure` returns."""
    title = "Instructions / barriers in one trip of a wait"
    colours = dict(zip(results, _COLOURS, strict=True))
    parts = [
        _text(16, 28, title, 'font-size="16" font-weight="600"'),
        _text(16, 46, "Counted in gfx90a assembly at 4 warps, not timed. Fewer is better.", 'fill="#59636e"'),
    ]
    for index, (build, colour) in enumerate(colours.items()):
        parts += [_box(_LEFT + 130 * index, 60, 12, colour), _text(_LEFT + 130 * index + 18, 70, build)]
    scale = _LONGEST / max(
        each[row]["instructions"] for each in results.values() for row in WAITS if row in each
    )
    y = _TOP
    for row in WAITS:
        bars = {build: each[row] for build, each in results.items() if row in each}
        font = 'font-family="ui-monospace, Menlo, Consolas, monospace"' * ("(" in row)
        parts.append(_text(_LEFT - 10, y + _BAR * len(bars) / 2 + 3, row, f'text-anchor="end" {font}'))
        for build, counts in bars.items():
            width = round(scale * counts["instructions"])
            label = _text(_LEFT + width + 6, y + 10, cell(counts), 'fill="#cf222e"' * counts["hangs"])
            parts += [_box(_LEFT, y, width, colours[build]), label]
            y += _BAR
        y += _GAP
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {y}" width="{_WIDTH}" role="img"',
        'font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">',
        f"<title>{title}</title>",
        f'<rect width="{_WIDTH}" height="{y}" rx="6" fill="#fff"/>',
        *parts,
        "</svg>\n",
    ])  # fmt: skip
