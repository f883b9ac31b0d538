"""Times each operation through `warpfold.ops`, the torch.compile backend and eager PyTorch.

The shapes, a small and a large one, are in none of the benchmark families. Inputs are not rotated,
so up to about 40 MB of them stay in L2 for every contender.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from calls import DEVICE, device_us, median_us
from torch.nn import functional

from warpfold import ops

Function = Callable[..., Any]
SHAPES = [(3, 1800), (2600, 13000)] if DEVICE == "cuda" else [(3, 200)]

# Each takes a matrix and one of its rows: first PyTorch's spelling, then that of `ops`.
OPERATIONS: dict[str, tuple[Function, Function]] = {
    "linear": (lambda x, v: functional.linear(v[None], x), lambda x, v: ops.linear(v[None], x)),
    "row sums": (lambda x, _: x.sum(1), lambda x, _: ops.sum(x, axis=1)),
    "column means": (lambda x, _: x.mean(0), lambda x, _: ops.mean(x, axis=0)),
    "max": (lambda x, _: x.amax(), lambda x, _: ops.max(x)),
    "argmin": (lambda x, _: x.argmin(1), lambda x, _: ops.argmin(x, axis=1)),
    "log_softmax": (lambda x, _: x.log_softmax(1), lambda x, _: ops.log_softmax(x)),
    "column softmax": (lambda x, _: x.softmax(0), lambda x, _: ops.softmax(x, axis=0)),
    "rms_norm": (lambda x, v: functional.rms_norm(x, v.shape, v), ops.rms_norm),
    "layer_norm": (lambda x, v: functional.layer_norm(x, v.shape, v), ops.layer_norm),
    "cumsum": (lambda x, _: x.cumsum(1), lambda x, _: ops.cumsum(x)),
    "column cumsum": (lambda x, _: x.cumsum(0), lambda x, _: ops.cumsum(x, axis=0)),
    "sort": (lambda x, _: x.sort(stable=True).values, lambda x, _: ops.sort(x)),
    "topk": (lambda x, _: x.topk(20).values, lambda x, _: ops.topk(x, 20)[0]),
}


def main() -> int:
    print(torch.cuda.get_device_name() if DEVICE == "cuda" else "no GPU: these are simulator times")
    print(f"{'us on the device, and on the host':28}{'ops':>17}{'backend':>17}{'eager':>17}")
    for shape in SHAPES:
        x = torch.randn(shape, device=DEVICE, dtype=torch.half)
        inputs = x, x[0].clone()
        for name, (theirs, ours) in OPERATIONS.items():
            wanted = theirs(*(each.float() for each in inputs)).double()
            row = f"{name:16}{'x'.join(map(str, shape)):>12}"
            for function in (
                ours,
                torch.compile(theirs, backend="warpfold", dynamic=False),
                theirs,
            ):
                call = partial(function, *inputs)
                error = (call().double() - wanted).norm() / wanted.norm().clamp(min=1)
                if function is not theirs and not error < 0.01:
                    raise RuntimeError(f"{row}: the result is off by {error:.3g} of its size")
                row += f"{device_us(call, 3):10.1f}{median_us(call, 5, 10, waits=False):7.1f}"
            print(row, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
