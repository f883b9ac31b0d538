"""Scans, selects and sorts, and what is made of them. `ops` and the PyTorch backend use these."""

import math
from collections.abc import Sequence

from warpfold import dtypes, formulas
from warpfold.builder import Extent, Tensor
from warpfold.scalars import Number, Scalar

# `topk` first discards whole chunks, if at least this many elements then go for each that stays.
_LEAST_PRUNING = 8


def _with(shape: Sequence[Extent], axis: int, *extents: Extent) -> list[Extent]:
    return [*shape[:axis], *extents, *shape[axis + 1 :]]


def positions(x: Tensor, axis: int) -> Tensor:
    """Each element's position along `axis`, in the narrowest type that is sure to hold it."""
    b, length = x.builder, x.shape[axis]
    dtype = "i32" if isinstance(length, int) and length < 1 << 30 else "i64"
    return b.map(lambda: b.position(axis), dtype=dtype, shape=x.shape)


def accumulate(kind: str, x: Tensor, axis: int, dtype: str, *, exclusive: bool = False) -> Tensor:
    """The running `sum` or `prod`. Narrow floats are combined in f32."""
    b, wide = x.builder, dtypes.widened(dtype)
    combine = Scalar.__add__ if kind == "sum" else Scalar.__mul__
    inputs, start = [b.convert(x, wide)], [formulas.identity(kind, wide)]
    (result,) = b.scan(inputs, start, axis, lambda u, v: [combine(u, v)], exclusive=exclusive)
    return b.convert(result, dtype)


def running_extreme(kind: str, x: Tensor, axis: int) -> list[Tensor]:
    """The `max` or `min` so far and its last position. NaN beats every number."""
    b, wide = x.builder, "u8" if x.dtype == "bool" else dtypes.widened(x.dtype)

    def step(best: Scalar, best_at: Scalar, value: Scalar, at: Scalar) -> list[Scalar]:
        wins = value >= best if kind == "max" else value <= best
        if value.is_float:
            wins |= value.not_equal(value)
        return [wins.select(value, best), wins.select(at, best_at)]

    inputs = [b.convert(x, wide), positions(x, axis)]
    best, at = b.scan(inputs, [formulas.identity(kind, wide), 0], axis, step)
    return [b.convert(best, x.dtype), b.convert(at, "i64")]


def select(x: Tensor, mask: Tensor, axis: int, rest: Tensor | Number | None) -> list[Tensor]:
    """The kept elements, followed by `rest` if it is given, and how many there are."""
    b = x.builder
    if not isinstance(rest, Tensor):
        rest = b.empty(x.dtype, x.shape) if rest is None else b.full(rest, x.dtype, x.shape)
    outputs = [rest, b.empty("i64", _with(x.shape, axis))]
    return b.along("select", [x, mask], outputs, axis, [x, mask], lambda _, keep: [keep.to("bool")])


def sort(keys: Tensor, values: Sequence[Tensor], axis: int, descending: bool) -> list[Tensor]:
    """`values` is empty, or has one tensor that moves with the keys."""
    op = "sort" + " descending" * descending + " unsigned" * dtypes.is_unsigned(keys.dtype)
    inputs = [keys, *values]
    return keys.builder.along(op, inputs, inputs, axis)


def sort_with_positions(x: Tensor, axis: int, descending: bool) -> list[Tensor]:
    keys, order = sort(x, [positions(x, axis)], axis, descending)
    return [keys, x.builder.convert(order, "i64")]


def take_along(x: Tensor, axis: int, indices: Tensor) -> Tensor:
    """As `torch.gather`."""
    b = x.builder

    def pick(index: Scalar) -> Scalar:
        return b.element(x, [index if own == axis else b.position(own) for own in range(x.rank)])

    return b.map(pick, indices, dtype=x.dtype)


def _candidates(x: Tensor, k: int, axis: int, largest: bool, size: int) -> list[Tensor]:
    """The `k` chunks of `size` elements with the best extremes, which hold all of the best `k`.

    They stay in order, and come with their positions.
    """
    b, kind = x.builder, "max" if largest else "min"
    count = -(-x.shape[axis] // size)
    is_nan_last = not largest and dtypes.is_float(x.dtype)
    worst = math.nan if is_nan_last else formulas.identity(kind, x.dtype)
    if padding := count * size - x.shape[axis]:
        x = b.concat([x, b.full(worst, x.dtype, _with(x.shape, axis, padding))], axis)

    def improve(value: Scalar, best: Scalar) -> list[Scalar]:
        if is_nan_last:
            return [best.apply("arith.minnumf", value)]
        return [best.maximum(value) if largest else best.minimum(value)]

    chunks = b.reshape(x, _with(x.shape, axis, count, size))
    start = b.full(worst, x.dtype, _with(x.shape, axis, count))
    loops = range(chunks.rank)
    (extremes,) = b.generic([(chunks, loops)], [(start, _with(loops, axis + 1))], improve)
    (chosen,) = sort(top(extremes, k, axis, largest)[1], [], axis, False)

    firsts = b.reshape(chosen, _with(x.shape, axis, k, 1))
    shape = _with(x.shape, axis, k, size)
    at = b.map(lambda chunk: chunk * size + b.position(axis + 1), firsts, shape=shape)
    at = b.reshape(at, _with(x.shape, axis, k * size))
    return [take_along(x, axis, at), at]


def top(x: Tensor, k: Extent, axis: int, largest: bool) -> list[Tensor]:
    """The first `k` of a stable sort, and their positions in the type of `positions`."""
    length = x.shape[axis]
    keys, at = x, positions(x, axis)
    is_fixed = isinstance(length, int) and isinstance(k, int) and x.dtype != "bool"
    if is_fixed and k and length >= max(k * _LEAST_PRUNING**2, 4096):
        size = 1 << math.isqrt(length // k).bit_length() - 1
        # Chunks that need no padding are loaded in whole vectors.
        whole = math.gcd(size, length)
        keys, at = _candidates(x, k, axis, largest, whole if whole >= max(size // 4, 8) else size)
    return [x.builder.slice(each, axis, 0, k) for each in sort(keys, [at], axis, largest)]


def topk(x: Tensor, k: Extent, axis: int, largest: bool) -> list[Tensor]:
    values, at = top(x, k, axis, largest)
    return [values, x.builder.convert(at, "i64")]
