"""The comparison as a table for a terminal or for a pull request."""

import re

from .comparison import Comparison, Row, Verdict
from .results import Result

HEADINGS = ["Benchmark", "Reference", "Noise", "New", "Noise", "Difference", "Speed-up", "Verdict"]
_COLOURS = {Verdict.FAST: "\033[32m", Verdict.SLOW: "\033[31m", Verdict.MISSING: "\033[33m"}


def printable(text: str) -> str:
    """Spells out what would steer a terminal, break a line or fail to encode."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def format_seconds(seconds: float) -> str:
    for unit, size in [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)]:
        if seconds >= size:
            return f"{seconds / size:.2f} {unit}"
    return f"{seconds / 1e-9:.2f} ns"


def figures(row: Row) -> list[str]:
    """The cells after the name."""

    def side(result: Result | None) -> list[str]:
        if not result:
            return ["-", "-"]
        noise = "-" if result.noise is None else f"{result.noise:.1%}"
        return [format_seconds(result.seconds), noise]

    ratio = row.speed_up
    change = [f"{1 / ratio - 1:+.1%}", f"{ratio:.2f}x"] if ratio else ["-", "-"]
    return [*side(row.reference), *side(row.new), *change, row.verdict.name]


def closing_line(comparison: Comparison) -> str:
    counts = ", ".join(f"{comparison.count(verdict)} {verdict.value}" for verdict in Verdict)
    return f"{counts}. Speed-up by geometric mean: {comparison.geometric_mean:.3f}x."


def terminal_table(comparison: Comparison, colour: bool) -> str:
    table = [HEADINGS, *([printable(row.name), *figures(row)] for row in comparison.rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        f"Reference: {printable(comparison.reference_label)}",
        f"New:       {printable(comparison.new_label)}",
        "",
    ]
    for cells, verdict in zip(table, [None, *(r.verdict for r in comparison.rows)], strict=True):
        middle = (cell.rjust(width) for cell, width in zip(cells[1:-1], widths[1:-1], strict=True))
        last = cells[-1]
        if colour and verdict in _COLOURS:
            last = f"{_COLOURS[verdict]}{last}\033[0m"
        lines.append("  ".join([cells[0].ljust(widths[0]), *middle, last]))
    return "\n".join([*lines, "", closing_line(comparison), ""])


def _code(text: str) -> str:
    """A code span, where nothing is markup, a link or a mention."""
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def markdown_table(comparison: Comparison) -> str:
    lines = [f"{_code(comparison.new_label)} against {_code(comparison.reference_label)}", ""]
    for warning in comparison.warnings:
        lines += [f"> **Warning:** {_code(warning)}", ""]
    lines += [f"| {' | '.join(HEADINGS)} |", f"| --- |{' ---: |' * (len(HEADINGS) - 2)} --- |"]
    for row in comparison.rows:
        # A bar ends a cell even in a code span, and a backslash before it would undo its escape.
        name = _code(row.name.replace("\\|", "\\x5c|")).replace("|", "\\|")
        lines.append(f"| {' | '.join([name, *figures(row)])} |")
    return "\n".join([*lines, "", closing_line(comparison), ""])
