"""Pairs results up and judges each pair."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from .results import InputError, Result, Run

# The least difference that counts where a single sample leaves the noise unknown.
_BLIND_THRESHOLD = 0.05
# What Google Benchmark appends to the name that a benchmark was registered under.
_SUFFIXES = re.compile(r"(/(manual_time|real_time|process_time|(repeats|iterations):\d+))+$")

Results = dict[str, Result | None]


class Verdict(Enum):
    FAST = "faster"
    SLOW = "slower"
    SAME = "unchanged"
    MISSING = "missing"


@dataclass(frozen=True)
class Row:
    name: str
    reference: Result | None
    new: Result | None
    verdict: Verdict
    is_regression: bool
    """It is slower, or it used to work and now fails."""

    @property
    def speed_up(self) -> float | None:
        return self.reference.seconds / self.new.seconds if self.reference and self.new else None


@dataclass(frozen=True)
class Comparison:
    reference_label: str
    new_label: str
    runs: Sequence[Run]
    rows: list[Row]

    def count(self, verdict: Verdict) -> int:
        return sum(row.verdict is verdict for row in self.rows)

    @property
    def geometric_mean(self) -> float:
        return statistics.geometric_mean(row.speed_up for row in self.rows if row.speed_up)

    @property
    def warnings(self) -> list[str]:
        found = []
        devices = dict.fromkeys(run.device for run in self.runs)
        if len(devices) > 1:
            found.append("The runs are from different devices: " + ", ".join(devices))
        modes = dict.fromkeys(str(r.context["mode"]) for r in self.runs if "mode" in r.context)
        if len(modes) > 1:
            found.append("The runs were timed in different modes: " + ", ".join(modes))
        if any("simulator" in device.lower() for device in devices):
            found.append("Times from the simulator say nothing of a GPU's speed")
        return found


def _judge(reference: Result | None, new: Result | None, threshold: float) -> Verdict:
    if not reference or not new:
        return Verdict.MISSING
    if reference.noise is None or new.noise is None:
        threshold = max(threshold, _BLIND_THRESHOLD)
    noise = math.hypot(reference.noise or 0, new.noise or 0)
    # Dividing by the lesser time makes the verdict the same whichever run is the reference.
    difference = (new.seconds - reference.seconds) / min(new.seconds, reference.seconds)
    if abs(difference) <= max(noise, threshold):
        return Verdict.SAME
    return Verdict.SLOW if difference > 0 else Verdict.FAST


def pair_up(reference: Results, new: Results, threshold: float, pattern: str) -> list[Row]:
    try:
        names = [name for name in {**reference, **new} if re.search(pattern, name)]
    except re.error as error:
        raise InputError(f"--filter is no regular expression: {error}") from None
    rows = []
    for name in names:
        before, after = reference.get(name), new.get(name)
        verdict = _judge(before, after, threshold)
        now_fails = before is not None and name in new and after is None
        shown = name.removesuffix("/manual_time")
        rows.append(Row(shown, before, after, verdict, verdict is Verdict.SLOW or now_fails))
    if not any(row.speed_up for row in rows):
        raise InputError("no benchmark has a time on both sides")
    return rows


def best_of(runs: Sequence[Run], contenders: Sequence[str]) -> Results:
    """For each case, the fastest of `contenders` among benchmarks named `case/contender`.

    Where several runs have a benchmark, the first counts.
    """
    merged: dict[tuple[str, str], Result | None] = {}
    for run in runs:
        for name, result in run.results.items():
            case, _, contender = _SUFFIXES.sub("", name).rpartition("/")
            merged.setdefault((case, contender), result)
    known = sorted({contender for case, contender in merged if case})
    for contender in contenders:
        if contender not in known:
            raise InputError(f"no benchmark is of {contender}; there are: {', '.join(known[:20])}")
    best: Results = {}
    for (case, contender), result in merged.items():
        so_far = best.get(case)
        if contender in contenders and (not so_far or (result and result.seconds < so_far.seconds)):
            best[case] = result
    return best
