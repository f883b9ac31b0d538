"""Times eager and compiled PyTorch on warpfold-bench's cases, by the same method.

Flags that are not listed here choose the cases, as in `--family=reductions/named`.
"""

import argparse
import fcntl
import os
import queue
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from peer_method import (
    SAMPLES,
    Case,
    Report,
    Timing,
    describe_cases,
    parse_case,
    wall_seconds,
)
from peer_worker import Worker

EAGER, COMPILED = "torch-eager", "torch-compile"


@contextmanager
def locked(path: str) -> Iterator[None]:
    """A lock between processes, which a holder that is killed gives up."""
    with open(path) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


class Bench:
    """A worker's side: it compiles cases, keeps them, and times them when asked."""

    def __init__(self, device: str, lock_path: str) -> None:
        # The workers are the parallelism.
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        import torch
        import torch_ops
        from torch._inductor.runtime.triton_heuristics import CachingAutotuner

        self.torch, self.ops = torch, torch_ops
        self.device, self.lock_path = device, lock_path
        self.compiled: dict[str, Callable[..., Any]] = {}
        torch.set_num_threads(1)
        torch._dynamo.config.recompile_limit = 4096
        torch._dynamo.config.accumulated_recompile_limit = 4096

        # Inductor picks its kernels by timing them, which other workers must not disturb.
        bench = CachingAutotuner.bench

        def bench_alone(*arguments: Any, **options: Any) -> Any:
            with locked(lock_path):
                return bench(*arguments, **options)

        CachingAutotuner.bench = bench_alone

    def describe(self) -> dict[str, str]:
        name = self.torch.cuda.get_device_name() if self.device == "cuda" else "CPU"
        return {"device": name, "mode": "graph", "torch": str(self.torch.__version__)}

    def compile(self, case: Case) -> None:
        if case.name in self.compiled:
            return
        function = self.torch.compile(
            self.ops.function_for(case),
            dynamic=False,
            fullgraph=True,
            options={"coordinate_descent_tuning": True},
        )
        with locked(self.lock_path):
            inputs = [self.ops.make_input(spec, self.device) for spec in case.inputs]
            self.synchronize()
        function(*inputs)
        self.synchronize()
        self.compiled[case.name] = function

    def measure(self, case: Case, contender: str) -> Timing:
        function = plain = self.ops.function_for(case)
        if contender == COMPILED:
            self.compile(case)
            function = self.compiled[case.name]
        inputs = [self.ops.make_input(spec, self.device) for spec in case.inputs]
        result = function(*inputs)
        self.ops.check(result, plain(*map(self.ops.widened, inputs)))
        if self.device != "cuda":
            total_bytes = result.nbytes + sum(tensor.nbytes for tensor in inputs)
            seconds = [wall_seconds(lambda: function(*inputs)) for _ in range(SAMPLES)]
            return Timing(seconds, seconds, 1, total_bytes)
        return self.ops.time_graph(function, inputs, [spec.cold for spec in case.inputs])

    def tidy(self) -> bool:
        return self.device != "cuda" or self.ops.release_memory()

    def synchronize(self) -> None:
        if self.device == "cuda":
            self.torch.cuda.synchronize()


def compile_all(cases: list[Case], workers: list[Worker]) -> list[tuple[Worker, str | None]]:
    """For each case, the worker that compiled it and any error."""
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def compile_one(case: Case) -> tuple[Worker, str | None]:
        worker = idle.get()
        error = worker.ask("compile", case)
        idle.put(worker)
        return worker, error

    with ThreadPoolExecutor(len(workers)) as threads:
        return list(threads.map(compile_one, cases))


def run(cases: list[Case], workers: list[Worker], out: Path, compiles: bool) -> int:
    start = time.perf_counter()
    owners = compile_all(cases, workers) if compiles else [(workers[0], None)] * len(cases)
    if compiles:
        print(f"Compiled {len(cases)} cases in {time.perf_counter() - start:.0f} s", flush=True)
    context = workers[0].ask("describe")
    if isinstance(context, str):
        sys.exit(f"error: PyTorch cannot run: {context}")
    report = Report(out, context)
    for case, (worker, error) in zip(cases, owners, strict=True):
        report.add(case, EAGER, worker.ask("measure", case, EAGER))
        if compiles:
            report.add(case, COMPILED, error or worker.ask("measure", case, COMPILED))
    return 1 if report.failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, required=True, help="Google Benchmark JSON to write")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--eager-only", action="store_true")
    parser.add_argument("--jobs", type=int, default=min(len(os.sched_getaffinity(0)), 16))
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each step")
    options, case_flags = parser.parse_known_args()
    if not options.out.parent.is_dir():
        parser.error(f"there is no folder {options.out.parent}")
    cases = [parse_case(line) for line in describe_cases(case_flags)]

    with tempfile.NamedTemporaryFile() as lock_file:
        count = max(min(options.jobs, len(cases)), 1)
        make_bench = partial(Bench, options.device, lock_file.name)
        workers = [Worker(make_bench, options.timeout) for _ in range(count)]
        try:
            return run(cases, workers, options.out, not options.eager_only)
        finally:
            for worker in workers:
                worker.stop()


if __name__ == "__main__":
    sys.exit(main())
