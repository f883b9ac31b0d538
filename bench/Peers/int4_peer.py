"""Times PyTorch's int4 kernel, GemLite and Marlin on the int4 cases of the packed family.

Flags that are not listed here choose the cases, as in `--family=packed/headline --where M=4`.
Each library gets random weights of the case's size and group, in its own packing.
"""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from peer_method import Case, Report, Timing, describe_cases, parse_case
from peer_worker import Worker

TORCH, GEMLITE, GEMLITE_SPLIT_K = "torch-int4", "gemlite", "gemlite-split-k"
MARLIN = "marlin"
LIBRARIES = [TORCH, MARLIN, GEMLITE]
# Marlin packs on the host, which takes seconds, so its weights repeat after this many rows.
MARLIN_ROWS = 256

# A function of x and then the stored tensors, and those tensors.
Packed = tuple[Callable[..., Any], list[Any]]


class Bench:
    """A worker's side. Every weight is `(code - 8) * scale`."""

    def __init__(self) -> None:
        import torch
        import torch_ops

        self.torch, self.ops = torch, torch_ops

    def describe(self) -> dict[str, str]:
        name = self.torch.cuda.get_device_name()
        return {"device": name, "mode": "graph", "torch": str(self.torch.__version__)}

    def pack_for_torch(self, codes: Any, scales: Any, group: int) -> Packed:
        torch, inner_tiles = self.torch, 8
        packed = torch._convert_weight_to_int4pack(codes[:, ::2] << 4 | codes[:, 1::2], inner_tiles)
        with_offsets = torch.stack([scales.T, torch.zeros_like(scales.T)], dim=-1).contiguous()
        return lambda x, w, s: torch._weight_int4pack_mm(x, w, group, s), [packed, with_offsets]

    def pack_for_gemlite(self, codes: Any, scales: Any, group: int, splits: bool) -> Packed:
        from gemlite import core

        kind = core.TORCH_TO_DTYPE[scales.dtype]
        layer = core.GemLiteLinear(4, group, codes.shape[1], codes.shape[0], kind, kind)
        layer.pack(codes, scales, 8)
        packed, stored_scales, *rest = layer.get_tensor_args()
        options = layer.get_meta_args()
        kernel = core.GEMLITE_MATMUL_TYPES_MAPPING["GEMM_SPLITK"] if splits else -1

        def linear(x: Any, w: Any, s: Any) -> Any:
            return core.forward_functional(x, None, [w, s, *rest], options, kernel)

        return linear, [packed.data, stored_scales.data]

    def pack_for_marlin(self, weights: Any, scales: Any, group: int) -> Packed:
        import marlin

        torch, (n, k) = self.torch, weights.shape
        dense = torch.nn.Linear(k, MARLIN_ROWS, device="cuda", dtype=torch.half)
        dense.weight.data = weights[:MARLIN_ROWS].half()
        part = marlin.Layer(k, MARLIN_ROWS, group).cuda()
        part.pack(dense, scales[:MARLIN_ROWS])
        locks = marlin.Layer(k, n, group).workspace.cuda()

        def linear(x: Any, w: Any, s: Any) -> Any:
            out = x.new_empty(len(x), n)
            marlin.mul(x, w, out, s, locks)
            return out

        return linear, [stored.repeat(1, n // MARLIN_ROWS) for stored in (part.B, part.s)]

    def prepare(self, case: Case, contender: str) -> Packed:
        """Also calls the function once, which tunes it, and checks the result."""
        torch = self.torch
        m, n, k, group = (int(case.axes[axis]) for axis in "MNKG")
        # PyTorch's kernel takes only bf16.
        dtype = self.ops.DTYPES["bf16" if contender == TORCH else case.axes["type"]]
        x = torch.empty(m, k, dtype=dtype, device="cuda").uniform_(-1, 1)
        rows = MARLIN_ROWS if contender == MARLIN else n
        scales = torch.empty(rows, k // group, dtype=dtype, device="cuda").uniform_(-1, 1)
        codes = torch.randint(16, (rows, k), dtype=torch.uint8, device="cuda")
        scales, codes = scales.repeat(n // rows, 1), codes.repeat(n // rows, 1)
        weights = (codes.view(n, -1, group).float() - 8) * scales.float().unsqueeze(-1)
        expected = x.float() @ weights.view(n, k).T
        if contender == TORCH:
            function, stored = self.pack_for_torch(codes, scales, group)
        elif contender == MARLIN:
            function, stored = self.pack_for_marlin(weights.view(n, k), scales, group)
        else:
            splits = contender == GEMLITE_SPLIT_K
            function, stored = self.pack_for_gemlite(codes, scales, group, splits)
        self.ops.check(function(x, *stored), expected)
        return function, [x, *stored]

    def compile(self, case: Case, contender: str) -> None:
        self.prepare(case, contender)

    def measure(self, case: Case, contender: str) -> Timing:
        function, inputs = self.prepare(case, contender)
        return self.ops.time_graph(function, inputs, [False, True, True])

    def tidy(self) -> bool:
        return self.ops.release_memory()


def contenders_for(case: Case, libraries: list[str]) -> list[str]:
    # Up to four rows GemLite picks a vector kernel, which is not always its fastest.
    extra = [GEMLITE_SPLIT_K] if GEMLITE in libraries and 1 < int(case.axes["M"]) <= 4 else []
    return libraries + extra


def fill_triton_cache(jobs: list[tuple[Case, str]], count: int, timeout: float) -> None:
    """Compiles side by side, so that tuning, which needs the GPU to itself, is quick afterwards."""

    def compile_some(first: int) -> None:
        worker = Worker(Bench, timeout)
        for job in jobs[first::count]:
            worker.ask("compile", *job)
        worker.stop()

    with ThreadPoolExecutor(count) as threads:
        list(threads.map(compile_some, range(count)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, required=True, help="Google Benchmark JSON to write")
    parser.add_argument("--only", choices=LIBRARIES, nargs="+", default=LIBRARIES)
    parser.add_argument("--jobs", type=int, default=8, help="processes that compile for GemLite")
    parser.add_argument("--timeout", type=float, default=90, help="seconds for each step")
    options, case_flags = parser.parse_known_args()
    if not options.out.parent.is_dir():
        parser.error(f"there is no folder {options.out.parent}")
    cases = [parse_case(line) for line in describe_cases(case_flags)]
    cases = [case for case in cases if case.axes.get("format") == "int4"]
    if not cases:
        parser.error("no int4 case was chosen; try --family=packed/headline")
    jobs = [(case, contender) for case in cases for contender in contenders_for(case, options.only)]

    worker = Worker(Bench, options.timeout)
    try:
        context = worker.ask("describe")
        if isinstance(context, str):
            sys.exit(f"error: PyTorch cannot run: {context}")
        report = Report(options.out, context)
        compiled = [job for job in jobs if job[1].startswith(GEMLITE)]
        for case, contender in [job for job in jobs if job not in compiled]:
            report.add(case, contender, worker.ask("measure", case, contender))
        fill_triton_cache(compiled, max(options.jobs, 1), options.timeout)
        for case, contender in compiled:
            report.add(case, contender, worker.ask("measure", case, contender))
        return 1 if report.failures else 0
    finally:
        worker.stop()


if __name__ == "__main__":
    sys.exit(main())
