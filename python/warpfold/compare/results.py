"""Reads Google Benchmark's JSON."""

import json
import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

MAX_FILE_BYTES = 64 << 20
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


class InputError(Exception):
    """A fault in the user's files or flags. The message is ready to be shown."""


@dataclass(frozen=True)
class Result:
    """One benchmark over all its repetitions."""

    seconds: float
    """The median."""
    noise: float | None
    """The standard deviation as a share of the mean. None after a single sample."""
    samples: list[float]
    """Empty if the file holds only aggregates."""
    bytes: float | None
    """What one iteration moves."""


@dataclass(frozen=True)
class Run:
    path: str
    context: dict[str, Any]
    results: dict[str, Result | None]
    """None for a benchmark that failed, was skipped or has no usable time."""

    @property
    def device(self) -> str:
        return str(self.context.get("device") or self.context.get("host_name") or "unknown")

    @property
    def ceiling(self) -> float | None:
        """The bytes per second that warpfold-bench could read at best."""
        return _positive(self.context.get("ceiling_bytes_per_second"))


def _positive(value: Any) -> float | None:
    """The bounds keep every product and quotient of two such numbers finite."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 1e-30 < number < 1e30 else None


def _seconds(row: dict[str, Any]) -> float:
    unit, time = row.get("time_unit", "ns"), row.get("real_time")
    if not isinstance(unit, str) or unit not in _SECONDS:
        raise InputError(f"{row['name']} has the unknown time unit {unit!r}")
    if isinstance(time, bool) or not isinstance(time, int | float):
        raise InputError(f"{row['name']} has no number for real_time")
    return (_positive(time) or 0) * _SECONDS[unit]


def _summarize(rows: list[dict[str, Any]]) -> Result | None:
    if any(row.get("error_occurred") or row.get("skipped") for row in rows):
        return None
    samples = [_seconds(row) for row in rows if "aggregate_name" not in row]
    if samples:
        seconds, mean = statistics.median(samples), statistics.fmean(samples)
        deviation = statistics.stdev(samples) if len(samples) > 1 else None
    else:
        aggregates = {str(row["aggregate_name"]): _seconds(row) for row in rows}
        mean = aggregates.get("mean", 0)
        seconds, deviation = aggregates.get("median", mean), aggregates.get("stddev")
    if not seconds:
        return None
    rate = _positive(rows[0].get("bytes_per_second"))
    moved = _positive(rows[0].get("bytes")) or _positive(rate and rate * _seconds(rows[0]))
    noise = deviation / mean if deviation is not None and mean else None
    return Result(seconds, noise, [sample for sample in samples if sample], moved)


def _parse(path: str, document: Any) -> Run:
    rows = document.get("benchmarks") if isinstance(document, dict) else None
    if not isinstance(rows, list):
        raise InputError('it has no "benchmarks" list, so it is not from Google Benchmark')
    by_name = defaultdict(list)
    for index, row in enumerate(rows):
        if not isinstance(row, dict) or not isinstance(row.get("name"), str):
            raise InputError(f"benchmark {index} has no name")
        if row.get("aggregate_name") not in ("BigO", "RMS", "cv"):
            by_name[str(row.get("run_name", row["name"]))].append(row)
    context = document.get("context")
    results = {name: _summarize(group) for name, group in by_name.items()}
    return Run(path, context if isinstance(context, dict) else {}, results)


def read_run(path: str) -> Run:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
        # Given bytes, the parser detects UTF-16 and a byte order mark.
        return _parse(path, json.loads(data))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: it is not JSON ({error})") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
