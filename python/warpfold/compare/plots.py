"""The comparison as SVG. Each plot stands alone, and follows the reader's light or dark theme."""

import html
import math
from collections.abc import Callable, Sequence

from .comparison import Comparison, Row
from .tables import format_seconds, printable

STYLE = """
:root { --ink: #1f2328; --paper: #fff; --grid: #d8dee4; --FAST: #1a7f5a; --SLOW: #c93c2b;
  --SAME: #7d8590; --MISSING: #9a6700; --reference: #c77a12; --new: #2563c9; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --paper: #0d1117; --grid: #30363d; --FAST: #3fbf8f; --SLOW: #f47567;
    --MISSING: #d4a72c; --reference: #e8a33d; --new: #6ca4f8; } }
svg { background: var(--paper); }
text { fill: var(--ink); font: 12px system-ui, sans-serif; }
text.name { font-family: ui-monospace, monospace; }
line { stroke: var(--grid); }
line.mark { stroke: var(--ink); stroke-dasharray: 4 3; }
circle { fill-opacity: 0.7; }
"""
_WIDTH, _ROW_HEIGHT, _NAME_LENGTH, _CHARACTER_WIDTH = 960, 20, 56, 7.3


def escape(text: str) -> str:
    return html.escape(printable(text))


def _svg(width: int, height: float, label: str, parts: Sequence[str], style: str = "") -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        f' role="img" aria-label="{label}">{style}{"".join(parts)}</svg>'
    )


def _text(x: float, y: float, text: str, anchor: str = "middle", kind: str = "") -> str:
    place = f'x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}"'
    return f'<text {place} class="{kind}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str = "") -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" class="{kind}"/>'


def _dot(x: float, y: float, radius: float, side: str, tip: str) -> str:
    shape = f'cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="var(--{side})"'
    return f"<circle {shape}><title>{escape(tip)}</title></circle>"


def _log_scale(values: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    """Maps the span of `values`, which is not empty, onto that from `start` to `end`."""
    low, high = math.log(min(values)), math.log(max(values))
    return lambda value: start + (math.log(value) - low) / (high - low) * (end - start)


def _log_ticks(low: float, high: float) -> list[float]:
    """Round numbers between the two, at most about ten."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in [(1, 1.1, 1.25, 1.5, 2, 3, 5, 7, 8, 9), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1,)]:
        ticks = [s * 10.0**d for d in decades for s in steps if low <= s * 10.0**d <= high]
        if len(ticks) <= 8:
            break
    return ticks[:: len(ticks) // 10 + 1]


def speed_up_plot(comparison: Comparison, standalone: bool = False) -> str:
    bars = [(row.name, row.speed_up, row.verdict.name) for row in comparison.rows if row.speed_up]
    bars.append(("geometric mean", comparison.geometric_mean, "new"))
    names = [printable(name) for name, _, _ in bars]
    names = [n if len(n) <= _NAME_LENGTH else n[: _NAME_LENGTH - 1] + "…" for n in names]
    left = max(map(len, names)) * _CHARACTER_WIDTH + 16
    span = [0.95, 1.05, *(ratio for _, ratio, _ in bars)]
    x = _log_scale(span, left + 50, _WIDTH - 60)
    top, bottom = 48, 48 + len(bars) * _ROW_HEIGHT

    title = f"Speed-up of {comparison.new_label} over {comparison.reference_label}"
    parts = [_text(_WIDTH / 2, 12, title)]
    for tick in _log_ticks(min(span), max(span)):
        parts += [_line(x(tick), top, x(tick), bottom), _text(x(tick), top - 12, f"{tick:g}x")]
    for index, (name, (_, ratio, colour)) in enumerate(zip(names, bars, strict=True)):
        y = top + (index + 0.5) * _ROW_HEIGHT
        start, end = sorted([x(1), x(ratio)])
        label_x, anchor = (end + 5, "start") if ratio >= 1 else (start - 5, "end")
        parts += [
            _text(8, y, name, "start", "name"),
            f'<rect x="{start:.1f}" y="{y - 7}" width="{max(end - start, 1):.1f}" height="14"'
            f' fill="var(--{colour})"/>',
            _text(label_x, y, f"{ratio:.2f}x", anchor),
        ]
    parts.append(_line(x(1), top, x(1), bottom, "mark"))
    style = f"<style>{STYLE}</style>" if standalone else ""
    return _svg(_WIDTH, bottom + 8, "Speed-up of each benchmark", parts, style)


def _format_bytes(count: float) -> str:
    for unit, size in [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)]:
        if count >= size:
            return f"{count / size:.3g} {unit}"
    return f"{count:.3g} B"


def bandwidth_plot(comparison: Comparison) -> str | None:
    """None if no benchmark says how many bytes it moves."""
    points = [
        (result.bytes, result.bytes / result.seconds / 1e9, side, row.name)
        for row in comparison.rows
        for side, result in [("reference", row.reference), ("new", row.new)]
        if result and result.bytes
    ]
    if not points:
        return None
    left, right, top, bottom = 80, _WIDTH - 30, 30, 330
    ceiling = next((run.ceiling / 1e9 for run in reversed(comparison.runs) if run.ceiling), 0)
    highest = max(ceiling, *(rate for _, rate, _, _ in points)) * 1.08
    sizes = [size * margin for size, *_ in points for margin in (0.7, 1.4)]
    x = _log_scale(sizes, left, right)

    def y(rate: float) -> float:
        return bottom - rate / highest * (bottom - top)

    parts = [_text(left - 8, 10, "GB/s", "end"), _text(_WIDTH / 2, bottom + 36, "bytes moved")]
    step = _log_ticks(highest / 1000, highest / 4)[-1]
    step *= next(times for times in (1, 2, 5, 10) if highest / step / times <= 9)
    for rate in (step * count for count in range(int(highest / step) + 1)):
        parts += [
            _line(left, y(rate), right, y(rate)),
            _text(left - 8, y(rate), f"{rate:g}", "end"),
        ]
    for size in _log_ticks(min(sizes), max(sizes)):
        parts += [_line(x(size), top, x(size), bottom)]
        parts += [_text(x(size), bottom + 14, _format_bytes(size))]
    if ceiling:
        parts.append(_line(left, y(ceiling), right, y(ceiling), "mark"))
        parts.append(_text(left + 6, y(ceiling) - 10, f"ceiling, {ceiling:.4g} GB/s", "start"))
    for size, rate, side, name in points:
        parts.append(_dot(x(size), y(rate), 4.5, side, f"{name}: {rate:.4g} GB/s"))
    return _svg(_WIDTH, bottom + 48, "Bandwidth against size", parts)


def distribution_plot(row: Row) -> str:
    """Every sample of the two sides, on a scale of their own."""
    sides = [
        (side, y, result.samples or [result.seconds])
        for side, y, result in [("reference", 6, row.reference), ("new", 16, row.new)]
        if result
    ]
    if not sides:
        return ""
    times = [time for _, _, samples in sides for time in samples]
    x = _log_scale([min(times) * 0.98, max(times) * 1.02], 4, 176)
    dots = [
        _dot(x(t), y, 3, side, format_seconds(t)) for side, y, samples in sides for t in samples
    ]
    return _svg(180, 22, "Samples", [_line(0, 11, 180, 11), *dots])
