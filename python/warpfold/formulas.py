"""Reductions and what is made of them, as linalg. Both `ops` and the PyTorch backend use these."""

import math
from collections.abc import Callable, Sequence

from warpfold import dtypes
from warpfold.builder import Extent, Loops, Tensor
from warpfold.scalars import Number, Scalar

_COMBINERS: dict[str, Callable[[Scalar, Scalar], Scalar]] = {
    "sum": Scalar.__add__,
    "prod": Scalar.__mul__,
    "max": Scalar.maximum,
    "min": Scalar.minimum,
}


def identity(kind: str, dtype: str) -> Number:
    if kind in ("sum", "prod"):
        return int(kind == "prod")
    if dtypes.is_float(dtype):
        return -math.inf if kind == "max" else math.inf
    lowest = 0 if dtypes.is_unsigned(dtype) else -(1 << dtypes.bits(dtype) - 1)
    return lowest if kind == "max" else ~lowest


def _without(x: Tensor, axes: Sequence[int], keep: bool) -> tuple[list[Extent], Loops]:
    """The shape and the loops of a reduction's result."""
    loops = [None if axis in axes else axis for axis in range(x.rank) if keep or axis not in axes]
    return [1 if axis is None else x.shape[axis] for axis in loops], loops


def reduce(kind: str, x: Tensor, axes: Sequence[int], keep: bool, dtype: str = "") -> Tensor:
    """`kind` is `sum`, `prod`, `max` or `min`. Narrow floats are combined in f32."""
    b, dtype = x.builder, dtype or x.dtype
    # A byte that is 0 or 1 is its own maximum, which keeps the combiner a single op.
    wide = "u8" if dtype == "bool" else dtypes.widened(dtype)
    shape, loops = _without(x, axes, keep)
    start = b.full(identity(kind, wide), wide, shape)
    combine = _COMBINERS[kind]
    (result,) = b.generic([(x, range(x.rank))], [(start, loops)], lambda v, a: [combine(a, v)])
    return b.convert(result, dtype)


def mean(x: Tensor, axes: Sequence[int], keep: bool, dtype: str, correction: float = 0) -> Tensor:
    b = x.builder
    count = b.size(math.prod(x.shape[axis] for axis in axes)).to(dtypes.widened(dtype))
    if correction:
        count = (count - correction).maximum(0)
    return b.map(
        lambda total: total / count, reduce("sum", x, axes, keep, count.dtype), dtype=dtype
    )


def variance(
    x: Tensor, axes: Sequence[int], keep: bool, correction: float
) -> tuple[Tensor, Tensor]:
    """The variance and the mean, in the type that arithmetic on `x` is done in."""
    b, wide = x.builder, dtypes.widened(x.dtype)
    centre = mean(x, axes, True, wide)
    offsets = b.map(lambda v, m: v.to(wide) - m, x, centre, dtype=wide)
    spread = mean(b.map(lambda v: v * v, offsets), axes, keep, wide, correction)
    return spread, b.reshape(centre, spread.shape)


def find_extreme(kind: str, x: Tensor, axis: int | None, keep: bool) -> list[Tensor]:
    """The `max` or `min` and its first position, along one axis or all. NaN beats every number."""
    b = x.builder
    if axis is None:
        found = find_extreme(kind, b.reshape(x, [math.prod(x.shape)]), 0, False)
        return [b.reshape(each, [1] * x.rank * keep) for each in found]
    wide = "u8" if x.dtype == "bool" else dtypes.widened(x.dtype)
    shape, loops = _without(x, [axis], keep)

    def step(value: Scalar, best: Scalar, best_at: Scalar) -> list[Scalar]:
        value = value.to(wide)
        wins = value > best if kind == "max" else value < best
        if value.is_float:
            wins |= value.not_equal(value) & best.equal(best)
        return [wins.select(value, best), wins.select(b.position(axis).to("i64"), best_at)]

    starts = b.full(identity(kind, wide), wide, shape), b.full(0, "i64", shape)
    best, position = b.generic([(x, range(x.rank))], [(start, loops) for start in starts], step)
    return [b.convert(best, x.dtype), position]


def softmax(x: Tensor, axis: int, dtype: str, *, log: bool = False, safe: bool = False) -> Tensor:
    """With `safe`, a row that is all -inf gives zeros instead of NaN."""
    b = x.builder
    x = b.convert(x, dtypes.widened(dtype))
    top = reduce("max", x, [axis], True)
    shifted = b.map(lambda v, m: v - m, x, top)
    raised = b.map(lambda v: v.apply("math.exp"), shifted)
    total = reduce("sum", raised, [axis], True)
    if log:
        logarithm = b.map(lambda s: s.apply("math.log"), total)
        return b.map(lambda v, s: v - s, shifted, logarithm, dtype=dtype)
    y = b.map(lambda v, s: v / s, raised, total)
    if safe:
        y = b.map(lambda v, m: m.equal(-math.inf).select(0, v), y, top)
    return b.convert(y, dtype)


def normalize(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, *, centred: bool
) -> Tensor:
    """Layer norm over the last axis, or RMS norm if not `centred`."""
    b, last, wide = x.builder, [x.rank - 1], dtypes.widened(x.dtype)
    y = b.convert(x, wide)
    if centred:
        y = b.map(lambda v, m: v - m, y, mean(y, last, True, wide))
    square = mean(b.map(lambda v: v * v, y), last, True, wide)
    y = b.map(lambda v, s: v * s, y, b.map(lambda s: (s + eps).apply("math.rsqrt"), square))
    if weight is not None:
        y = b.map(lambda v, w: v * w, y, weight)
    if bias is not None:
        y = b.map(lambda v, shift: v + shift, y, bias)
    return b.convert(y, x.dtype)


def contract(x: Tensor, x_loops: Loops, y: Tensor, y_loops: Loops, loops: Loops) -> Tensor:
    """Sums products over the loops that the result lacks, in 32 bits or more."""
    b = x.builder
    wide = "i32" if x.dtype in ("i8", "u8", "i16") else dtypes.widened(x.dtype)
    extents = dict(zip([*x_loops, *y_loops], [*x.shape, *y.shape], strict=True))
    start = b.full(0, wide, [extents[loop] for loop in loops])
    inputs = [(x, x_loops), (y, y_loops)]
    return b.generic(inputs, [(start, loops)], lambda u, v, a: [a + u.to(wide) * v])[0]


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`weight` is N x K, or N x groups x group size."""
    b, rows, inner = x.builder, list(range(x.rank - 1)), list("gk"[: weight.rank - 1])
    grouped = b.reshape(x, [*x.shape[:-1], *weight.shape[1:]])
    y = contract(grouped, [*rows, *inner], weight, ["n", *inner], [*rows, "n"])
    if bias is not None:
        y = b.map(lambda v, shift: v + shift, y, bias)
    return b.convert(y, x.dtype) if dtypes.is_float(x.dtype) else y


def gather(x: Tensor, axis: int, indices: Tensor) -> Tensor:
    """Puts the axes of `indices` in the place of `axis`."""
    b = x.builder
    shape = [*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]]
    picked = range(axis, axis + indices.rank)

    def pick(index: Scalar, _: Scalar) -> list[Scalar]:
        at = [b.position(loop) for loop in range(len(shape)) if loop not in picked]
        return [b.element(x, [*at[:axis], index, *at[axis:]])]

    return b.generic([(indices, picked)], [(b.empty(x.dtype, shape), range(len(shape)))], pick)[0]
