"""The comparison as one HTML page, which has no scripts and loads nothing."""

from .comparison import Comparison
from .plots import STYLE, bandwidth_plot, distribution_plot, escape, speed_up_plot
from .tables import HEADINGS, closing_line, figures

_PAGE_STYLE = """
body { color: var(--ink); background: var(--paper); font: 15px/1.5 system-ui, sans-serif;
  max-width: 1100px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; } h2 { font-size: 1.15em; margin-top: 2em; }
body > svg { max-width: 100%; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 2px 8px; border-bottom: 1px solid var(--grid); text-align: right;
  white-space: nowrap; }
th:first-child, td:first-child, .runs th, .runs td { text-align: left; white-space: normal; }
td:first-child { font-family: ui-monospace, monospace; min-width: 16em; }
td svg { display: block; }
.warning { border-left: 4px solid var(--MISSING); padding-left: 0.6em; }
"""
_CONTEXT = ["driver", "target", "mode", "commit", "date"]


def _table(kind: str, headings: list[str], rows: list[list[str]]) -> str:
    """The cells are HTML."""
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "\n".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<div class="wide"><table class="{kind}"><tr>{head}</tr>\n{body}</table></div>'


def _coloured(colour: str, text: str) -> str:
    return f'<b style="color: var(--{colour})">{text}</b>'


def html_page(comparison: Comparison) -> str:
    reference, new = escape(comparison.reference_label), escape(comparison.new_label)
    legend = (
        f"<p>{_coloured('reference', '●')} {reference} &ensp; {_coloured('new', '●')} {new}</p>"
    )
    runs = [
        [
            escape(str(c))
            for c in (run.path, run.device, *(run.context.get(k, "-") for k in _CONTEXT))
        ]
        for run in comparison.runs
    ]
    rows = []
    for row in comparison.rows:
        *numbers, verdict = figures(row)
        rows.append(
            [escape(row.name), *numbers, _coloured(verdict, verdict), distribution_plot(row)]
        )
    bandwidth = bandwidth_plot(comparison)
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{new} against {reference}</title><style>{STYLE}{_PAGE_STYLE}</style></head>",
        f"<body><h1>{new} against {reference}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in comparison.warnings),
        f"<p>{closing_line(comparison)}</p>",
        _table("runs", ["File", "Device", *map(str.capitalize, _CONTEXT)], runs),
        f"<h2>Speed-up</h2>{speed_up_plot(comparison)}",
        f"<h2>Bandwidth</h2>{legend}{bandwidth}" if bandwidth else "",
        f"<h2>Each benchmark</h2>{legend}",
        _table("results", [*HEADINGS, "Samples, slower to the right"], rows),
        "</body></html>\n",
    ]
    return "\n".join(parts)
