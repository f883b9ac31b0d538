"""The command line."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .comparison import Comparison, best_of, pair_up
from .page import html_page
from .plots import speed_up_plot
from .results import InputError, read_run
from .tables import markdown_table, printable, terminal_table


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (--help lists the flags)")


def _parse_flags(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="warpfold-compare",
        description="Compares two runs of Google Benchmark, or two contenders within runs.",
    )
    add = parser.add_argument
    add("files", nargs="+", help="the reference run and the new one; any number with --reference")
    add("--reference", metavar="NAMES", help="a contender such as cublas, or the best of a list")
    add("--new", metavar="NAMES", help="the contender to judge; auto if not given")
    add("--filter", default="", metavar="REGEX", help="only the benchmarks that match")
    add("--threshold", type=float, default=1, metavar="PERCENT", help="the least change to count")
    add("--markdown", metavar="FILE", help="write a table for a pull request; - prints it")
    add("--html", metavar="FILE", help="write a page with plots")
    add("--svg", metavar="FILE", help="write the plot of speed-ups")
    add("--fail-on-regression", action="store_true", help="exit 1 if any is slower or now fails")
    flags = parser.parse_intermixed_args(argv)
    if not flags.reference and (flags.new or len(flags.files) != 2):
        parser.error("give two files, or name a contender with --reference")
    if not flags.threshold >= 0:
        parser.error("--threshold must be 0 or more")
    return flags


def _compare(flags: argparse.Namespace) -> Comparison:
    runs = [read_run(path) for path in flags.files]
    if flags.reference:
        lists = [flags.reference.split(","), (flags.new or "auto").split(",")]
        labels = [("best of " if len(names) > 1 else "") + ", ".join(names) for names in lists]
        reference, new = best_of(runs, lists[0]), best_of(runs[::-1], lists[1])
    else:
        labels, reference, new = flags.files, runs[0].results, runs[1].results
    rows = pair_up(reference, new, flags.threshold / 100, flags.filter)
    return Comparison(labels[0], labels[1], runs, rows)


def _write_all(contents: dict[str, str], inputs: Sequence[str]) -> None:
    """Writes each file beside its place before any is replaced."""
    pending: dict[Path, Path] = {}
    try:
        for name, text in contents.items():
            path = Path(name).resolve()
            if path.exists() and not path.is_file():
                raise InputError(f"{name} is not a regular file")
            if path.exists() and any(map(path.samefile, inputs)):
                raise InputError(f"{name} is one of the runs")
            pending[path] = path.with_name(f".{path.name}.{os.getpid()}")
            pending[path].write_text(text, encoding="utf-8")
        for path, temporary in pending.items():
            temporary.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from None
    finally:
        for temporary in filter(Path.exists, pending.values()):
            temporary.unlink()


def main(argv: Sequence[str] | None = None) -> int:
    try:
        flags = _parse_flags(argv)
        comparison = _compare(flags)
        outputs = {}
        if flags.markdown:
            outputs[flags.markdown] = markdown_table(comparison)
        if flags.html:
            outputs[flags.html] = html_page(comparison)
        if flags.svg:
            outputs[flags.svg] = speed_up_plot(comparison, standalone=True)
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        shown = outputs.pop("-", None) or terminal_table(comparison, colour)
        _write_all(outputs, flags.files)
    except InputError as error:
        print(f"warpfold-compare: error: {printable(str(error))}", file=sys.stderr)
        return 1
    for warning in comparison.warnings:
        print(f"warpfold-compare: warning: {printable(warning)}", file=sys.stderr)
    encoding = sys.stdout.encoding
    sys.stdout.write(shown.encode(encoding, "backslashreplace").decode(encoding))
    return int(flags.fail_on_regression and any(row.is_regression for row in comparison.rows))
