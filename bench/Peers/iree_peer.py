"""Times IREE on warpfold-bench's cases, in two steps that may run on different machines.

`compile` needs iree-base-compiler, and adds the cases that its other flags choose to a folder.
`run` needs iree-base-runtime, ml_dtypes, warpfold-run for the check, and PyTorch for its profiler.

IREE's runtime cannot be captured into a graph, so a time is the sum of its kernels' durations on
the device. That leaves out the gaps between launches, which favours IREE.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from peer_method import (
    SAMPLES,
    Case,
    Input,
    Report,
    Timing,
    describe_cases,
    find_tool,
    parse_case,
    rotation,
    wall_seconds,
)
from peer_worker import Worker

_SAMPLE_SECONDS = 0.01
_DTYPES = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
_DTYPES |= {f"i{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 64)}


def call_tool(command: list[str], source: str) -> str | None:
    """The first error of a tool that reads MLIR from standard input, if it fails."""
    done = subprocess.run([*command, "-"], input=source, capture_output=True, text=True)
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    return (
        f"{Path(command[0]).name}: {(errors or ['it failed'])[0][:300]}"
        if done.returncode
        else None
    )


def compile_case(line: str, folder: Path, target: str) -> None:
    """Leaves the case's description, and either its .vmfb or its error."""
    case = parse_case(line)
    module, failure = folder / f"{case.name}.vmfb", folder / f"{case.name}.error"
    flags = ["--iree-hal-target-device=cuda", f"--iree-cuda-target={target}"]
    if target == "cpu":
        flags = [
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
        ]
    # By default IREE would compute f64 in f32.
    flags += ["--iree-opt-level=O3", "--iree-input-demote-f64-to-f32=false", "-o", str(module)]
    (folder / f"{case.name}.json").write_text(line)
    failure.unlink(missing_ok=True)
    if error := call_tool([find_tool("iree-compile"), *flags], case.source):
        failure.write_text(error)
    print(f"{case.name}: {error or 'compiled'}", flush=True)


def make_input(spec: Input, seed: int) -> Any:
    """Random values in the range that warpfold-bench uses, repeating after half a million."""
    import ml_dtypes

    random, period = np.random.default_rng(seed), 8 * 65521
    dtype = getattr(ml_dtypes, _DTYPES[spec.type], _DTYPES[spec.type])
    if spec.type.startswith("i"):
        limit = 1 << (min(int(spec.type[1:]), 32) - 1)
        return np.resize(random.integers(-limit, limit, period).astype(dtype), spec.shape)
    return np.resize(random.uniform(-spec.scale, spec.scale, period).astype(dtype), spec.shape)


class Bench:
    """The worker's side."""

    def __init__(self, device: str) -> None:
        import iree.runtime

        self.iree, self.on_gpu = iree.runtime, device == "cuda"
        if self.on_gpu:
            import torch

            self.torch = torch
            torch.cuda.synchronize()
        self.config = iree.runtime.Config("cuda" if self.on_gpu else "local-sync")
        self.is_sound = True

    def describe(self) -> dict[str, str]:
        name = self.torch.cuda.get_device_name() if self.on_gpu else "CPU"
        return {"device": name, "mode": "kernel durations"}

    def tidy(self) -> bool:
        return self.is_sound

    def upload(self, array: Any) -> Any:
        if array.dtype.name != "int4":
            return self.iree.asdevicearray(self.config.device, array)
        nibbles = array.astype(np.int8).view(np.uint8).reshape(-1) & 15
        packed = self.iree.asdevicearray(self.config.device, nibbles[::2] | nibbles[1::2] << 4)
        buffer = packed._buffer_view.get_buffer()
        return self.iree.HalBufferView(buffer, array.shape, self.iree.HalElementType.INT_4)

    def measure(self, case: Case, module_path: Path, expected_path: Path) -> Timing:
        inputs = [make_input(spec, seed) for seed, spec in enumerate(case.inputs)]
        sizes = [a.size // 2 if a.dtype.name == "int4" else a.nbytes for a in inputs]
        count, calls = rotation(sum(n for n, s in zip(sizes, case.inputs, strict=True) if s.cold))

        self.is_sound = False  # A fault in one of IREE's kernels may cost the context.
        module = self.iree.VmModule.copy_buffer(self.config.vm_instance, module_path.read_bytes())
        name = next(name for name in module.function_names if not name.startswith("__"))
        function = self.iree.load_vm_module(module, self.config)[name]
        first = [self.upload(array) for array in inputs]
        result = function(*first).to_host()
        self.is_sound = True
        check(result, np.load(expected_path).view(result.dtype))
        total_bytes = sum(sizes) + result.nbytes
        if not self.on_gpu:
            seconds = [wall_seconds(lambda: function(*first)) for _ in range(SAMPLES)]
            return Timing(seconds, seconds, 1, total_bytes)

        operands = list(zip(inputs, first, case.inputs, strict=True))
        copies = [[self.upload(a) if s.cold else d for a, d, s in operands] for _ in range(count)]

        # A slow kernel needs few calls to be timed, and the copies go on taking turns.
        calls = min(calls, math.ceil(_SAMPLE_SECONDS / wall_seconds(lambda: function(*first))))
        turns = cycle(copies)

        def call_all() -> None:
            for arguments in islice(turns, calls):
                function(*arguments)

        call_all()
        profiler = self.torch.profiler
        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
            host = [wall_seconds(call_all) / calls for _ in range(SAMPLES)]
        events = profile.profiler.kineto_results.events()
        kernels = sorted(
            (e.start_ns(), e.duration_ns()) for e in events if "_dispatch_" in e.name()
        )
        if not kernels or len(kernels) % (SAMPLES * calls):
            raise ValueError(f"the profiler saw {len(kernels)} kernels in {SAMPLES * calls} calls")
        durations = np.array([duration for _, duration in kernels]).reshape(SAMPLES, -1)
        return Timing((durations.sum(axis=1) / 1e9 / calls).tolist(), host, calls, total_bytes)


def check(actual: Any, expected: Any) -> None:
    if actual.dtype.kind in "iu":
        if not np.array_equal(actual, expected):
            raise ValueError("the result differs from Warpfold's")
        return
    wide = expected.astype(np.float64)
    error = np.linalg.norm(actual.astype(np.float64) - wide) / np.linalg.norm(wide)
    if not error <= (3e-2 if actual.itemsize == 2 else 1e-3):
        raise ValueError(f"the result differs from Warpfold's by {error:.2g} of its norm")


def compute_expected(case: Case, path: Path) -> str | None:
    """Saves what Warpfold makes of the case's inputs, or gives the error."""
    if unknown := {spec.type for spec in case.inputs} - _DTYPES.keys():
        return f"this script cannot make inputs of {', '.join(unknown)}"
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--output=@{path}"]
        for seed, spec in enumerate(case.inputs):
            np.save(f"{folder}/{seed}.npy", make_input(spec, seed))
            flags.append(f"--input=@{folder}/{seed}.npy")
        return call_tool([find_tool("warpfold-run"), *flags], case.source)


def run(folder: Path, worker: Worker, out: Path) -> int:
    cases = [parse_case(path.read_text()) for path in sorted(folder.glob("BM_*.json"))]
    if not cases:
        sys.exit(f"error: {folder} holds no compiled case")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads,
    ):

        def prepare(case: Case) -> str | None:
            failure = folder / f"{case.name}.error"
            if failure.exists():
                return failure.read_text()
            return compute_expected(case, Path(scratch, f"{case.name}.npy"))

        errors = threads.map(prepare, cases)
        context = worker.ask("describe")
        if isinstance(context, str):
            sys.exit(f"error: IREE cannot run: {context}")
        report = Report(out, context)
        # The list waits for all of them, so that the GPU is idle from here on.
        for case, error in zip(cases, list(errors), strict=True):
            paths = folder / f"{case.name}.vmfb", Path(scratch, f"{case.name}.npy")
            report.add(case, "iree", error or worker.ask("measure", case, *paths))
    return 1 if report.failures else 0


def main() -> int:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=formatter, allow_abbrev=False
    )
    parser.add_argument("step", choices=["compile", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--iree-target", default="sm_89", help="for compile: a chip, or cpu")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="for run")
    parser.add_argument("--out", type=Path, default="iree.json", help="for run: the JSON to write")
    parser.add_argument("--timeout", type=float, default=60, help="for run: seconds for each case")
    options, case_flags = parser.parse_known_args()

    if options.step == "compile":
        lines = describe_cases(case_flags)
        options.folder.mkdir(parents=True, exist_ok=True)
        for line in lines:
            compile_case(line, options.folder, options.iree_target)
        return 0
    if case_flags or not options.out.parent.is_dir():
        parser.error("run takes no cases, and --out must be in a folder that exists")
    worker = Worker(partial(Bench, options.device), options.timeout)
    try:
        return run(options.folder, worker, options.out)
    finally:
        worker.stop()


if __name__ == "__main__":
    sys.exit(main())
