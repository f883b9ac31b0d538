"""Each case of bench/Families as a PyTorch user would write it."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from peer_method import SAMPLES, Case, Input, Timing, rotation, wall_seconds

Function = Callable[..., Any]

DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
}
_EPSILON = 1e-5


def make_input(spec: Input, device: str) -> Any:
    """Random values in the range that warpfold-bench uses."""
    tensor = torch.empty(spec.shape, dtype=DTYPES[spec.type], device=device)
    if tensor.is_floating_point():
        return tensor.uniform_(-spec.scale, spec.scale)
    return tensor.random_(torch.iinfo(tensor.dtype).min, torch.iinfo(tensor.dtype).max)


def _gated_mlp(x: Any, gain: Any, gate: Any, up: Any, down: Any) -> Any:
    h = F.rms_norm(x, x.shape[-1:], gain, _EPSILON)
    return x + F.linear(F.silu(F.linear(h, gate)) * F.linear(h, up), down)


def _gradient(w1: Any, w2: Any, x: Any, y: Any) -> Any:
    h = torch.tanh(w1 @ x)
    return (w2.T @ (2 * (w2 @ h - y)) * (1 - h * h)) @ x.T


def _reduction(case: Case) -> Function:
    op, shape = case.axes["op"], case.inputs[0].shape
    axes = sorted(int(axis) for axis in case.axes["axes"].split("+"))
    if op.endswith("softmax") and len(axes) > 1:
        raise ValueError(f"PyTorch's {op} takes one axis")
    if op in ("rms_norm", "layer_norm") and axes != list(range(axes[0], len(shape))):
        raise ValueError(f"PyTorch's {op} takes only the last axes")
    total_type = torch.int32 if case.inputs[0].type.startswith("i") else None
    functions: dict[str, Function] = {
        "sum": lambda x: x.sum(axes, dtype=total_type),
        "mean": lambda x: x.mean(axes),
        "max": lambda x: x.amax(axes),
        "min": lambda x: x.amin(axes),
        "argmax": lambda x: x.argmax(axes[0]),
        "argmin": lambda x: x.argmin(axes[0]),
        "softmax": lambda x: x.softmax(axes[0]),
        "log_softmax": lambda x: x.log_softmax(axes[0]),
        "rms_norm": lambda x: F.rms_norm(x, x.shape[axes[0] :], eps=_EPSILON),
        "layer_norm": lambda x: F.layer_norm(x, x.shape[axes[0] :], eps=_EPSILON),
        "variance": lambda x: x.var(axes, correction=0),
        "l2_norm": lambda x: torch.linalg.vector_norm(x, dim=axes),
    }
    return functions[op]


def function_for(case: Case) -> Function:
    family = case.axes.get("family")
    if family == "reductions":
        return _reduction(case)
    if family == "prefix" and case.axes["op"] != "select":
        axis = int(case.axes["axis"])
        if case.axes["op"] == "scan":
            return lambda x: x.cumsum(axis, dtype=x.dtype)
        return lambda x: x.sort(dim=axis, stable=True).values
    if family == "blocks":
        return _gated_mlp if case.axes["op"] == "gated_mlp" else _gradient
    if family == "matvec":
        return (lambda x, w: x @ w) if case.axes["order"] == "kn" else (lambda x, w: x @ w.mT)
    raise ValueError("the case has no PyTorch form")


def check(actual: Any, expected: Any) -> None:
    """Raises unless `actual` is close to a result computed in higher precision."""
    if not actual.is_floating_point():
        if not torch.equal(actual, expected):
            raise ValueError("the result differs from the reference")
        return
    error = float((actual.to(expected.dtype) - expected).norm() / expected.norm())
    if not error <= max(8 * torch.finfo(actual.dtype).eps, 1e-3):
        raise ValueError(f"the result differs from the reference by {error:.2g} of its norm")


def time_graph(function: Function, inputs: list[Any], cold: list[bool]) -> Timing:
    """Replays calls from a CUDA graph, rotating through copies of the cold inputs."""
    pairs = list(zip(inputs, cold, strict=True))
    count, calls = rotation(sum(tensor.nbytes for tensor, is_cold in pairs if is_cold))
    copies = [[t.clone() if is_cold else t for t, is_cold in pairs] for _ in range(count)]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for call in range(calls):
            function(*copies[call % count])
    device, host = [], []
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(SAMPLES):
        graph.replay()
        start.record()
        host.append(wall_seconds(graph.replay) / calls)
        end.record()
        end.synchronize()
        device.append(start.elapsed_time(end) / 1e3 / calls)
    total_bytes = function(*inputs).nbytes + sum(tensor.nbytes for tensor in inputs)
    return Timing(device, host, calls, total_bytes)


def release_memory() -> bool:
    """Leaves the GPU's memory to the other workers. False if a fault has cost the context."""
    try:
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
    except RuntimeError:
        return False
    return True


def widened(tensor: Any) -> Any:
    if not tensor.is_floating_point():
        return tensor
    return tensor.float() if tensor.element_size() == 2 else tensor.double()
