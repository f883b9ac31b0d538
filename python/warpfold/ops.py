"""Common operations on arrays of numpy, PyTorch, CuPy or JAX.

Each builds linalg for the types and shapes that it is given, and compiles it on first use. `axis`
is an axis, a tuple of them, or None for all. Results do not take part in autograd.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from warpfold import _core, arrays, dtypes, formulas, prefixes, quantized
from warpfold.arrays import Array, View
from warpfold.builder import Builder, Tensor
from warpfold.calls import Call, Callee
from warpfold.quantized import QuantizedWeight

Axes = int | tuple[int, ...] | None


class _Op(_core.Dispatcher):
    """`build` takes a builder and views of the arrays named by `names`, and gives the results."""

    def __init__(self, names: str, build: Callable[..., Sequence[Tensor]], **options: Any) -> None:
        super().__init__()
        self._names, self._build, self._options = names.split(), build, options
        self._callees: dict[tuple[Any, ...], Callee] = {}

    def _call_cold(self, arguments: tuple[Any, ...], out: Any) -> Any:
        views = list(map(arrays.view, arguments, self._names))
        key = tuple((view.dtype, view.shape) for view in views)
        if key not in self._callees:
            b = Builder()
            callee = b.finish(self._build(b, *views), **self._options)
            self._callees[key] = replace(callee, names=self._names)
        return Call(self._callees[key], arguments).run(out, self)


def _take(b: Builder, view: View) -> Tensor:
    return b.argument(view.dtype, view.shape)


def _take_floats(b: Builder, x: View, name: str = "x") -> Tensor:
    if not dtypes.is_float(x.dtype):
        raise TypeError(f"{name} must hold floats, not {x.dtype}")
    return _take(b, x)


def _take_vector(b: Builder, view: View | None, name: str, length: int) -> Tensor | None:
    if view is not None and view.shape != (length,):
        raise ValueError(f"{name} has shape {view.shape}, but must have shape ({length},)")
    return None if view is None else _take(b, view)


def _axes(axis: Axes, rank: int) -> list[int]:
    given = range(rank) if axis is None else axis if isinstance(axis, tuple) else [axis]
    axes = {each % rank for each in given if -rank <= each < rank}
    if len(axes) != len(given):
        raise ValueError(f"axis {axis} does not name distinct axes of x, which has {rank}")
    return sorted(axes)


def _need_elements(x: View, axes: Sequence[int], kind: str) -> None:
    if any(x.shape[axis] == 0 for axis in axes):
        raise ValueError(f"x has shape {x.shape}, so there is no element to take the {kind} of")


@cache
def _reduction(kind: str, axis: Axes, keep: bool) -> _Op:
    def build(b: Builder, x: View) -> list[Tensor]:
        axes, is_float = _axes(axis, len(x.shape)), dtypes.is_float(x.dtype)
        if kind == "mean":
            return [formulas.mean(_take(b, x), axes, keep, x.dtype if is_float else "f32")]
        if kind in ("max", "min"):
            _need_elements(x, axes, kind)
        keeps_type = is_float or kind in ("max", "min")
        return [formulas.reduce(kind, _take(b, x), axes, keep, "" if keeps_type else "i64")]

    return _Op("x", build)


def sum(x: Array, axis: Axes = None, *, keepdims: bool = False, out: Array = None) -> Array:
    """Integers and booleans are summed as int64."""
    return _reduction("sum", axis, keepdims)(x, out=out)


def prod(x: Array, axis: Axes = None, *, keepdims: bool = False, out: Array = None) -> Array:
    """Integers and booleans are multiplied as int64."""
    return _reduction("prod", axis, keepdims)(x, out=out)


def mean(x: Array, axis: Axes = None, *, keepdims: bool = False, out: Array = None) -> Array:
    """The mean of integers is float32."""
    return _reduction("mean", axis, keepdims)(x, out=out)


def max(x: Array, axis: Axes = None, *, keepdims: bool = False, out: Array = None) -> Array:
    """NaN if any element is NaN."""
    return _reduction("max", axis, keepdims)(x, out=out)


def min(x: Array, axis: Axes = None, *, keepdims: bool = False, out: Array = None) -> Array:
    """NaN if any element is NaN."""
    return _reduction("min", axis, keepdims)(x, out=out)


@cache
def _search(kind: str, axis: int | None, keep: bool) -> _Op:
    def build(b: Builder, x: View) -> list[Tensor]:
        axes = _axes(axis, len(x.shape))
        _need_elements(x, axes, kind)
        return [
            formulas.find_extreme(kind, _take(b, x), None if axis is None else axes[0], keep)[1]
        ]

    return _Op("x", build)


def argmax(
    x: Array, axis: int | None = None, *, keepdims: bool = False, out: Array = None
) -> Array:
    """The position of the first NaN, or else of the first largest element, as int64."""
    return _search("max", axis, keepdims)(x, out=out)


def argmin(
    x: Array, axis: int | None = None, *, keepdims: bool = False, out: Array = None
) -> Array:
    """The position of the first NaN, or else of the first smallest element, as int64."""
    return _search("min", axis, keepdims)(x, out=out)


@cache
def _softmax(axis: int, log: bool) -> _Op:
    def build(b: Builder, x: View) -> list[Tensor]:
        (along,) = _axes(axis, len(x.shape))
        return [formulas.softmax(_take_floats(b, x), along, x.dtype, log=log)]

    return _Op("x", build)


def softmax(x: Array, axis: int = -1, *, out: Array = None) -> Array:
    return _softmax(axis, False)(x, out=out)


def log_softmax(x: Array, axis: int = -1, *, out: Array = None) -> Array:
    return _softmax(axis, True)(x, out=out)


@cache
def _norm(centred: bool, eps: float, has_weight: bool, has_bias: bool) -> _Op:
    names = ["weight"] * has_weight + ["bias"] * has_bias

    def build(b: Builder, x: View, *others: View) -> list[Tensor]:
        _axes(-1, len(x.shape))
        tensor, given = _take_floats(b, x), dict(zip(names, others, strict=True))
        weight, bias = (_take_vector(b, given.get(n), n, x.shape[-1]) for n in ("weight", "bias"))
        return [formulas.normalize(tensor, weight, bias, eps, centred=centred)]

    return _Op(" ".join(["x", *names]), build)


def rms_norm(x: Array, weight: Array = None, *, eps: float = 1e-6, out: Array = None) -> Array:
    """Normalizes the last axis."""
    op = _norm(False, eps, weight is not None, False)
    return op(x, out=out) if weight is None else op(x, weight, out=out)


def layer_norm(
    x: Array, weight: Array = None, bias: Array = None, *, eps: float = 1e-5, out: Array = None
) -> Array:
    """Normalizes the last axis."""
    given = [array for array in (weight, bias) if array is not None]
    return _norm(True, eps, weight is not None, bias is not None)(x, *given, out=out)


@cache
def _accumulation(kind: str, axis: int, exclusive: bool) -> _Op:
    def build(b: Builder, x: View) -> list[Tensor]:
        (along,), dtype = _axes(axis, len(x.shape)), x.dtype if dtypes.is_float(x.dtype) else "i64"
        return [prefixes.accumulate(kind, _take(b, x), along, dtype, exclusive=exclusive)]

    return _Op("x", build)


def cumsum(x: Array, axis: int = -1, *, exclusive: bool = False, out: Array = None) -> Array:
    """Integers and booleans are summed as int64. An `exclusive` sum leaves out its own element."""
    return _accumulation("sum", axis, exclusive)(x, out=out)


def cumprod(x: Array, axis: int = -1, *, exclusive: bool = False, out: Array = None) -> Array:
    """Integers and booleans are multiplied as int64."""
    return _accumulation("prod", axis, exclusive)(x, out=out)


def _need_shape(view: View, name: str, x: View) -> None:
    if view.shape != x.shape:
        raise ValueError(f"{name} has shape {view.shape}, but must have shape {x.shape}")


@cache
def _select(axis: int, fill: float | None, in_place: bool) -> _Op:
    def build(b: Builder, x: View, mask: View) -> list[Tensor]:
        _need_shape(mask, "mask", x)
        (along,), tensor = _axes(axis, len(x.shape)), _take(b, x)
        kept, count = prefixes.select(tensor, _take(b, mask), along, tensor if in_place else fill)
        if in_place:
            b.overwrite(tensor, kept)
        return [count] if in_place else [kept, count]

    return _Op("x mask", build)


def select(
    x: Array, mask: Array, axis: int = -1, *, fill: float | None = None, out: Any = None
) -> Any:
    """Moves the elements where `mask` is not zero to the front of each row, in order.

    Gives an array shaped like `x`, and each row's count. Past the count it holds `fill`, or with no
    `fill`, anything.
    """
    return _select(axis, fill, False)(x, mask, out=out)


def select_in_place(x: Array, mask: Array, axis: int = -1, *, out: Array = None) -> Array:
    """Like `select`, within `x`. Gives the counts, past which `x` stays as it was."""
    return _select(axis, None, True)(x, mask, out=out)


def _take_keys(b: Builder, x: View, name: str = "x") -> Tensor:
    if dtypes.is_float(x.dtype) and dtypes.bits(x.dtype) < 16:
        raise TypeError(f"{name} holds {x.dtype}, which cannot be sorted")
    return _take(b, x)


@cache
def _sort(names: str, axis: int, descending: bool, gives_order: bool = False) -> _Op:
    def build(b: Builder, x: View, *values: View) -> list[Tensor]:
        (along,), keys = _axes(axis, len(x.shape)), _take_keys(b, x, names.split()[0])
        for each in values:
            _need_shape(each, "values", x)
        if gives_order:
            return prefixes.sort_with_positions(keys, along, descending)[1:]
        return prefixes.sort(keys, [_take(b, each) for each in values], along, descending)

    return _Op(names, build)


def sort(x: Array, axis: int = -1, *, descending: bool = False, out: Array = None) -> Array:
    """Stable in either direction. NaN is the greatest value, and the two zeros are equal."""
    return _sort("x", axis, descending)(x, out=out)


def argsort(x: Array, axis: int = -1, *, descending: bool = False, out: Array = None) -> Array:
    """Where each element of `sort` comes from, as int64."""
    return _sort("x", axis, descending, True)(x, out=out)


def sort_pairs(
    keys: Array, values: Array, axis: int = -1, *, descending: bool = False, out: Any = None
) -> Any:
    """`sort` of the keys, and the values in the same order."""
    return _sort("keys values", axis, descending)(keys, values, out=out)


@cache
def _topk(k: int, axis: int, largest: bool) -> _Op:
    def build(b: Builder, x: View) -> list[Tensor]:
        (along,) = _axes(axis, len(x.shape))
        if not 0 <= k <= x.shape[along]:
            raise ValueError(f"k is {k}, but must be from 0 to {x.shape[along]}")
        return prefixes.topk(_take_keys(b, x), k, along, largest)

    return _Op("x", build)


def topk(x: Array, k: int, axis: int = -1, *, largest: bool = True, out: Any = None) -> Any:
    """The first `k` elements of `sort`, and their positions as int64."""
    return _topk(k, axis, largest)(x, out=out)


def _take_parts(b: Builder, format: str, codes: View, scales: View) -> tuple[Tensor, Tensor]:
    form = quantized.find_format(format)
    tile = (quantized.TILE_ROWS,) if form.is_tiled else ()
    if len(scales.shape) < 2 or scales.shape[2:] != tile or scales.shape != codes.shape[:-1]:
        raise ValueError(f"w has codes of shape {codes.shape} and scales of shape {scales.shape}")
    return quantized.declare_codes(b, form, codes.shape), _take(b, scales)


def _take_quantized(b: Builder, format: str, dtype: str, codes: View, scales: View) -> Tensor:
    parts = _take_parts(b, format, codes, scales)
    return quantized.dequantize(quantized.find_format(format), *parts, dtype)


@cache
def _linear(format: str, constant_weight: bool, batch_invariant: bool) -> _Op:
    parts = 2 if format else 1

    def build(b: Builder, x: View, *others: View) -> list[Tensor]:
        if format:
            tensor = _take_floats(b, x)
            weight = _take_quantized(b, format, x.dtype, *others[:parts])
        else:
            tensor, weight = _take(b, x), _take(b, others[0])
            if x.dtype != weight.dtype or x.dtype == "bool":
                raise TypeError(f"x holds {x.dtype} and w holds {weight.dtype}; they must be alike")
            if weight.rank != 2:
                raise ValueError(f"w has shape {weight.shape}, but must be a matrix")
        depth = math.prod(weight.shape[1:])
        if x.shape[-1:] != (depth,):
            raise ValueError(f"x has shape {x.shape}, but the rows of w have {depth} elements")
        bias = _take_vector(b, next(iter(others[parts:]), None), "bias", weight.shape[0])
        return [formulas.linear(tensor, weight, bias)]

    constants = tuple(range(1, 1 + parts)) if constant_weight else ()
    names = "x w.codes w.scales bias" if format else "x w bias"
    return _Op(names, build, constants=constants, batch_invariant=batch_invariant)


def linear(
    x: Array,
    w: Array | QuantizedWeight,
    bias: Array = None,
    *,
    constant_weight: bool = False,
    batch_invariant: bool = False,
    out: Array = None,
) -> Array:
    """`x @ w.T + bias`, summed in 32 bits or more. Small integers give int32.

    `constant_weight` promises that no kernel still in flight writes `w`, so that loading it can
    overlap the previous launch. With `batch_invariant` a row's bits do not depend on the others.
    """
    if type(w) is QuantizedWeight:
        op, arguments = _linear(w.format, constant_weight, batch_invariant), (x, w.codes, w.scales)
        return op(*arguments, out=out) if bias is None else op(*arguments, bias, out=out)
    op = _linear("", constant_weight, batch_invariant)
    return op(x, w, out=out) if bias is None else op(x, w, bias, out=out)


@cache
def _quantize(format: str, group_size: int | None) -> _Op:
    form = quantized.find_format(format)

    def build(b: Builder, w: View) -> list[Tensor]:
        if len(w.shape) != 2 or 0 in w.shape:
            raise ValueError(f"w has shape {w.shape}, but must be a matrix with elements")
        size = (form.group_size or w.shape[1]) if group_size is None else group_size
        if size <= 0 or w.shape[1] % size or size * dtypes.bits(form.code) % 8:
            raise ValueError(
                f"group_size is {size}, but must fill whole bytes and divide "
                f"the {w.shape[1]} elements in a row of w"
            )
        return quantized.quantize(form, _take_floats(b, w, "w"), size)

    return _Op("w", build)


def quantize(w: Array, format: str, group_size: int | None = None) -> QuantizedWeight:
    """Rounds each group of a matrix's rows to the nearest levels of a symmetric format.

    The formats, with their usual group sizes: `int4` (128), `int8` (a row), `fp8` (128),
    `nf4` (64) and `mxfp4` (32). `int4_tiled_v1` is `int4` as `repack` lays it out.
    """
    codes, scales = _quantize(format, group_size)(w)
    return QuantizedWeight(format, codes, scales, arrays.view(w, "w").dtype)


@cache
def _repack() -> _Op:
    def build(b: Builder, codes: View, scales: View) -> list[Tensor]:
        return [quantized.tile(part) for part in _take_parts(b, "int4", codes, scales)]

    return _Op("w.codes w.scales", build)


def repack(w: QuantizedWeight) -> QuantizedWeight:
    """The same int4 weights in the format `int4_tiled_v1`, which `linear` reads faster."""
    if w.format != "int4":
        raise ValueError(f"w has the format {w.format!r}, but only 'int4' can be repacked")
    codes, scales = _repack()(w.codes, w.scales)
    return QuantizedWeight(w.format + quantized.TILED, codes, scales, w.dtype)


@cache
def _dequantize(format: str, dtype: str) -> _Op:
    def build(b: Builder, codes: View, scales: View) -> list[Tensor]:
        groups = _take_quantized(b, format, dtype, codes, scales)
        return [b.reshape(groups, [groups.shape[0], math.prod(groups.shape[1:])])]

    return _Op("w.codes w.scales", build)


def dequantize(w: QuantizedWeight, *, out: Array = None) -> Array:
    return _dequantize(w.format, w.dtype)(w.codes, w.scales, out=out)
