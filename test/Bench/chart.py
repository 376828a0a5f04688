"""Draws each kernel's time against plain clang's, as SVG."""

import math
import statistics
from dataclasses import dataclass
from html import escape

from results import (
    DATA_DEPENDENT,
    DEVICE_SANITIZER,
    GPUBOUNDS,
    NVCC,
    PROOFS_OFF,
    PROVED,
    SANITIZER,
    Record,
    ratios_of,
)

# Told apart by shape too, and by readers who are colour-blind.
STYLES = {
    GPUBOUNDS: ("#0072b2", "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0z"),
    PROOFS_OFF: ("#b87400", "M0 -6l6 6l-6 6l-6 -6z"),
    NVCC: ("#007a5a", "M0 -6l6 10h-12z"),
    DEVICE_SANITIZER: ("#a8487f", "M0 6l6 -10h-12z"),
    SANITIZER: ("#666666", "M-4 -4h8v8h-8z"),
}
LEFT, RIGHT = 230, 650
TOP, LINE_HEIGHT, COLUMN_WIDTH, MARGIN = 84, 20, 110, 16


@dataclass(frozen=True)
class Line:
    label: str
    ratios: dict[str, float]
    is_mean: bool = False


@dataclass(frozen=True)
class Axis:
    """Logarithmic, since compute-sanitizer is a hundred times slower than the rest."""

    low: float
    high: float

    def x(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(ratio / self.low) / math.log(self.high / self.low)

    def ticks(self) -> list[float]:
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        steps = [step * 10.0**power for power in powers for step in (1, 2, 5)]
        return [step for step in steps if self.low <= step <= self.high]


def lines_of(record: Record) -> list[Line]:
    """Each category's geometric mean heads its kernels."""
    lines = []
    for category in (PROVED, DATA_DEPENDENT):
        if not (rows := record.kernels(category)):
            continue
        series = {each: ratios_of(rows, each) for each in STYLES}
        means = {
            each: statistics.geometric_mean(ratios.values())
            for each, ratios in series.items()
            if len(ratios) == len(rows)
        }
        lines.append(Line(category, means, is_mean=True))
        for row in rows:
            known = {each: ratio for each in STYLES if (ratio := row.ratio(each))}
            lines.append(Line(row.name, known))
    return lines


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" {attributes}>{escape(words)}</text>'


def marker(configuration: str, x: float, y: float) -> str:
    colour, shape = STYLES[configuration]
    return f'<path transform="translate({x:.1f} {y:.1f})" d="{shape}" fill="{colour}"/>'


def times(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 10 else 0}f}\N{MULTIPLICATION SIGN}"


def draw_axis(axis: Axis, bottom: float) -> list[str]:
    parts = []
    for tick in axis.ticks():
        x, colour = axis.x(tick), "#555555" if tick == 1 else "#dddddd"
        parts.append(f'<path d="M{x:.1f} {TOP - LINE_HEIGHT / 2}V{bottom}" stroke="{colour}"/>')
        for y in (TOP - LINE_HEIGHT, bottom + LINE_HEIGHT / 2):
            parts.append(text(x, y, f"{tick:g}\N{MULTIPLICATION SIGN}", 'text-anchor="middle"'))
    return parts


def draw_line(line: Line, y: float, axis: Axis, columns: dict[str, int]) -> list[str]:
    weight = 'font-weight="bold"' if line.is_mean else ""
    parts = [text(MARGIN if line.is_mean else 2 * MARGIN, y, line.label, weight)]
    # Where markers meet, that of gpubounds is on top.
    for each, ratio in reversed(line.ratios.items()):
        parts.append(marker(each, axis.x(ratio), y))
        style = f'text-anchor="middle" fill="{STYLES[each][0]}" {weight}'
        parts.append(text(columns[each], y, times(ratio), style))
    return parts


def draw(record: Record) -> str | None:
    """None if no kernel was measured."""
    if not (lines := lines_of(record)):
        return None
    ratios = [ratio for line in lines for ratio in line.ratios.values()]
    axis = Axis(min(1, *ratios) / 1.2, max(2, *ratios) * 1.2)
    shown = [each for each in STYLES if any(each in line.ratios for line in lines)]
    columns = {each: RIGHT + 50 + index * COLUMN_WIDTH for index, each in enumerate(shown)}
    bottom = TOP + (len(lines) - 0.5) * LINE_HEIGHT
    width, height = max(columns.values()) + 80, bottom + 2 * LINE_HEIGHT
    title = f"Kernel time against plain clang, on {record.device}"

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height:g}"'
        f' viewBox="0 0 {width} {height:g}" font-family="sans-serif" font-size="12"'
        ' fill="#222222" role="img">',
        f"<title>{escape(title)}</title>",
        # The page may be dark.
        f'<rect width="{width}" height="{height:g}" fill="#ffffff"/>',
        text(MARGIN, 20, title, 'font-size="15" font-weight="bold"'),
        text(MARGIN, 40, "Lower is better. Log scale. Rows in bold are geometric means."),
    ]
    for index, line in enumerate(lines):
        shade = "#e4ebf2" if line.is_mean else "#f7f7f7" if index % 2 else "#ffffff"
        y = TOP + (index - 0.5) * LINE_HEIGHT
        parts.append(f'<rect y="{y:g}" width="{width}" height="{LINE_HEIGHT}" fill="{shade}"/>')
    parts += draw_axis(axis, bottom)
    for each, x in columns.items():
        parts.append(marker(each, x, TOP - 2 * LINE_HEIGHT + 2))
        style = f'text-anchor="middle" fill="{STYLES[each][0]}"'
        parts.append(text(x, TOP - LINE_HEIGHT, each, style))
    for index, line in enumerate(lines):
        parts += draw_line(line, TOP + index * LINE_HEIGHT, axis, columns)
    return "\n".join([*parts, "</svg>", ""])
