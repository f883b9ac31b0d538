"""Times calls from Python on a GPU: a two-layer gradient, sampling, warm calls and first calls."""

import argparse
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import torch

import warpfold
import warpfold.torch
from warpfold import ops

Call = Callable[[], Any]
EXAMPLES = Path(__file__).parents[2] / "examples" / "python"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def wait() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def median_us(call: Call, samples: int, calls: int = 1, *, waits: bool = True) -> float:
    times = []
    for _ in range(samples if DEVICE == "cuda" else 1):
        wait()
        began = time.perf_counter()
        for _ in range(calls):
            call()
        if waits:
            wait()
        times.append((time.perf_counter() - began) * 1e6 / calls)
    return statistics.median(times)


def device_us(call: Call, calls: int = 50) -> float:
    """Replays calls back to back from a CUDA graph."""
    if DEVICE != "cuda":
        return float("nan")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            call()
    return median_us(graph.replay, 7, 20) / calls


def gradient() -> None:
    def by_hand(w1: Any, w2: Any, x: Any, y: Any) -> Any:
        hidden = torch.tanh(w1 @ x)
        return (w2.T @ (2 * (w2 @ hidden - y)) * (1 - hidden * hidden)) @ x.T

    example = runpy.run_path(str(EXAMPLES / "gradient.py"))
    inputs, compiled = example["make_inputs"](DEVICE), warpfold.compile(example["SOURCE"])
    contenders = {
        "warpfold, out given": partial(compiled, out=torch.empty_like(inputs[0])),
        "warpfold": compiled,
        "warpfold backend": torch.compile(by_hand, backend="warpfold"),
        "eager": by_hand,
        "inductor": torch.compile(by_hand),
    }
    for name, function in contenders.items():
        call = partial(function, *inputs)
        example["check"](call(), inputs)
        print(
            f"gradient, {name:20} {device_us(call):7.1f} us on the device, "
            f"{median_us(call, 500):7.1f} us called and waited for"
        )


def sampling() -> None:
    example = runpy.run_path(str(EXAMPLES / "sampling.py"))
    sample, inputs = example["sample"], example["make_inputs"](DEVICE, 128256)
    for count, name in product((0, 50), ("eager", "warpfold", "inductor")):
        torch.compiler.reset()
        call = partial(torch.compile(sample, backend=name, dynamic=False), *inputs, 0.9, count)
        label = f"sampling, top_k={count:<3} {name:9}"
        try:
            agreeing = int((call() == sample(*inputs, 0.9, count)).sum())
        except torch._inductor.exc.InductorError as error:
            # PyTorch 2.11 cannot generate the split scan of the whole row.
            print(f"{label} does not compile: {str(error).splitlines()[0]}")
            continue
        print(
            f"{label} {device_us(call):7.1f} us on the device, "
            f"{agreeing} of {len(inputs[0])} tokens as eager's"
        )


def warm() -> None:
    x, w = (torch.randn(rows, 256, device=DEVICE, dtype=torch.half) for rows in (4, 64))
    out = ops.linear(x, w)
    contenders: dict[str, Call] = {
        "ops.linear, out given": lambda: ops.linear(x, w, out=out),
        "ops.linear": lambda: ops.linear(x, w),
        "ops.softmax": lambda: ops.softmax(x),
        "torch linear": lambda: torch.nn.functional.linear(x, w),
        "torch softmax": lambda: x.softmax(-1),
    }
    for name, call in contenders.items():
        call()
        print(f"warm call, {name:22} {median_us(call, 50, 100, waits=False):6.2f} us of host time")


def time_first_call(contender: str) -> None:
    """Runs in a process of its own, after the imports and the GPU's start."""
    x = torch.randn(4, 4096, device=DEVICE)
    torch.compile(torch.cos, backend="aot_eager")(x)
    call = ops.softmax
    if contender != "ops":
        call = torch.compile(lambda x: x.softmax(-1), backend=contender)
    print(f"{median_us(lambda: call(x), 1) / 1000:8.1f} ms")


def first() -> None:
    for contender in ("ops", "eager", "aot_eager", "warpfold", "inductor"):
        with tempfile.TemporaryDirectory() as folder:
            caches = ("WARPFOLD_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
            environment = os.environ | dict.fromkeys(caches, folder)
            for state in ("empty", "filled"):
                print(f"first softmax, {contender:9} cache {state:7}", end="", flush=True)
                command = [sys.executable, __file__, f"--first-call={contender}"]
                subprocess.run(command, env=environment, check=True)


def main() -> int:
    parts = {"warm": warm, "gradient": gradient, "sampling": sampling, "first": first}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--first-call", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.first_call:
        time_first_call(options.first_call)
        return 0
    print(torch.cuda.get_device_name() if DEVICE == "cuda" else "no GPU: these are simulator times")
    failed = False
    for name in options.only:
        try:
            parts[name]()
        except Exception:
            print(f"{name} failed:\n{traceback.format_exc(limit=-4)}")
            failed = True
        sys.stdout.flush()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
