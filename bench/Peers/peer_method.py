"""What the peers that run in Python share with warpfold-bench: its cases, method and JSON."""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

SAMPLES = 7
_MIB = 1 << 20


@dataclass(frozen=True)
class Input:
    type: str
    shape: list[int]
    cold: bool
    scale: float


@dataclass(frozen=True)
class Case:
    name: str
    axes: dict[str, str]
    inputs: list[Input]
    source: str


def find_tool(name: str) -> str:
    """Looks on PATH, then in the bundle or the build tree that holds this script."""
    root = Path(__file__).resolve().parents[2]
    path = os.pathsep.join([os.environ.get("PATH", ""), str(root / "bin"), str(root / "build/bin")])
    return shutil.which(name, path=path) or sys.exit(f"error: {name} is not on PATH")


def parse_case(line: str) -> Case:
    record = json.loads(line)
    if record["version"] != 1:
        sys.exit(f"error: the cases are of version {record['version']}, and this script reads 1")
    inputs = [Input(**fields) for fields in record["inputs"]]
    return Case(record["name"], record["axes"], inputs, record["source"])


def describe_cases(flags: Sequence[str]) -> list[str]:
    """A line of JSON for each case that warpfold-bench would run with these flags."""
    command = [find_tool("warpfold-bench"), "--print=cases", *flags]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(1)
    return done.stdout.splitlines()


def rotation(cold_bytes: int) -> tuple[int, int]:
    """The copies of the cold inputs and the calls in a sample, as in Harness/Timer.cpp."""
    if not cold_bytes:
        return 1, 40
    copies = min(max(math.ceil(600 * _MIB / cold_bytes), 2), 300)
    calls = min(max(2400 * _MIB // cold_bytes, 6), 40)
    return copies, math.ceil(calls / copies) * copies


def wall_seconds(action: Callable[[], Any]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


@dataclass(frozen=True)
class Timing:
    """Seconds for one call in each sample: on the device, and on the host to queue it."""

    device: list[float]
    host: list[float]
    calls: int
    bytes: int


class Report:
    """A Google Benchmark JSON file, replaced after each result so that none is lost."""

    def __init__(self, path: Path, context: dict[str, str]) -> None:
        self.path = path
        self.context = {"date": datetime.now().astimezone().isoformat(), **context}
        self.rows: list[dict[str, Any]] = []
        self.failures = 0

    def add(self, case: Case, contender: str, outcome: Timing | str) -> None:
        """`outcome` is a timing, or the message of an error."""
        name = f"{case.name}/{contender}/manual_time"
        row = {"name": name, "run_name": name, "run_type": "iteration", "time_unit": "us"}
        if isinstance(outcome, str):
            self.failures += 1
            self.rows.append({**row, "error_occurred": True, "error_message": outcome})
            print(f"error: {name}: {outcome}", file=sys.stderr, flush=True)
        else:
            for index, (device, host) in enumerate(zip(outcome.device, outcome.host, strict=True)):
                sample = {
                    "repetitions": len(outcome.device),
                    "repetition_index": index,
                    "iterations": outcome.calls,
                    "real_time": device * 1e6,
                    "cpu_time": host * 1e6,
                    "bytes": outcome.bytes,
                    "GB/s": outcome.bytes / device / 1e9,
                }
                self.rows.append({**row, **sample})
            microseconds = statistics.median(outcome.device) * 1e6
            print(f"{case.name + '/' + contender:<60} {microseconds:10.2f} us", flush=True)
        pending = self.path.with_name(self.path.name + ".new")
        pending.write_text(json.dumps({"context": self.context, "benchmarks": self.rows}, indent=1))
        pending.replace(self.path)
