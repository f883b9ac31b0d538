"""Quantized weight formats. Each is a pair of scalar functions; the compiler fuses the decoder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import NormalDist

from warpfold import dtypes, formulas
from warpfold.arrays import Array
from warpfold.builder import Builder, Shape, Tensor
from warpfold.scalars import Scalar


@dataclass(frozen=True)
class QuantizedWeight:
    """An N x K matrix cut into groups along K, each with one scale.

    `codes` is N x groups x (bytes in a group), and `scales` is N x groups. A tiled format has
    N/16 x groups x 16 in place of N x groups.
    """

    format: str
    codes: Array
    scales: Array
    # The type that it was made from, which `dequantize` gives back.
    dtype: str


def _normal_floats() -> list[float]:
    """NF4's levels: quantiles of a normal distribution, with an exact zero, scaled to [-1, 1]."""
    edge = 1 - (1 / 32 + 1 / 30) / 2

    def side(count: int) -> list[float]:
        return [NormalDist().inv_cdf(0.5 + (edge - 0.5) * i / count) for i in range(count + 1)]

    levels = [-level for level in side(7)[:0:-1]] + side(8)
    return [level / levels[-1] for level in levels]


_NF4 = _normal_floats()


def _nearest_nf4(x: Scalar) -> Scalar:
    passed = [(x > (low + high) / 2).to("u8") for low, high in pairwise(_NF4)]
    return sum(passed[1:], passed[0])


def _nearest_integer(x: Scalar) -> Scalar:
    return x.apply("math.roundeven")


@dataclass(frozen=True)
class Format:
    code: str
    # The largest magnitude of a level.
    limit: float
    group_size: int | None
    encode: Callable[[Scalar], Scalar] = lambda x: x
    levels: tuple[float, ...] = ()
    # Whether scales are powers of two, stored as a byte of exponent.
    shares_exponent: bool = False
    is_tiled: bool = False


FORMATS = {
    "int4": Format("i4", 7, 128, _nearest_integer),
    "int8": Format("i8", 127, None, _nearest_integer),
    "fp8": Format("f8E4M3FN", 448, 128),
    "nf4": Format("u4", 1, 64, _nearest_nf4, tuple(_NF4)),
    "mxfp4": Format("f4E2M1FN", 6, 32, shares_exponent=True),
}
# A tile is one group of this many rows, which is what a warp loads at once. Users store weights
# under a format's name, so another layout needs another version.
TILE_ROWS, TILED = 16, "_tiled_v1"
FORMATS["int4" + TILED] = replace(FORMATS["int4"], is_tiled=True)


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise ValueError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
    return FORMATS[name]


def declare_codes(b: Builder, form: Format, shape: Shape) -> Tensor:
    """The argument for an array of codes whose shape, in bytes, is `shape`."""
    return b.argument(form.code, (*shape[:-1], shape[-1] * 8 // dtypes.bits(form.code)))


def _scale(form: Format, stored: Scalar) -> Scalar:
    return stored.cast("bitcast", "f8E8M0FNU").to("f32") if form.shares_exponent else stored


def tile(x: Tensor) -> Tensor:
    if x.shape[0] % TILE_ROWS:
        raise ValueError(f"w has {x.shape[0]} rows, but tiles need a multiple of {TILE_ROWS}")
    tiles = x.builder.reshape(x, [x.shape[0] // TILE_ROWS, TILE_ROWS, *x.shape[1:]])
    return x.builder.permute(tiles, [0, 2, 1, *range(3, tiles.rank)])


def _untile(x: Tensor) -> Tensor:
    rows = x.builder.permute(x, [0, 2, 1, *range(3, x.rank)])
    return x.builder.reshape(rows, [x.shape[0] * TILE_ROWS, *rows.shape[2:]])


def quantize(form: Format, w: Tensor, group_size: int) -> list[Tensor]:
    b = w.builder
    groups = b.convert(b.reshape(w, [w.shape[0], w.shape[1] // group_size, group_size]), "f32")
    largest = formulas.reduce("max", b.map(abs, groups), [2], True)
    if form.shares_exponent:
        # The largest level is 6, whose exponent is 2.
        def exponent(x: Scalar) -> Scalar:
            return (x.cast("bitcast", "i32").apply("arith.shrui", 23) - 2).maximum(1)

        scales = b.map(exponent, largest, dtype="u8")
    else:
        scales = b.map(lambda x: x / form.limit, largest, dtype=w.dtype)

    def encode(x: Scalar, stored: Scalar) -> Scalar:
        scale = _scale(form, stored).to("f32")
        level = (scale > 0).select(x / scale, 0)
        return form.encode(level.minimum(form.limit).maximum(-form.limit))

    parts = [b.map(encode, groups, scales, dtype=form.code), b.reshape(scales, scales.shape[:2])]
    return [tile(part) for part in parts] if form.is_tiled else parts


def dequantize(form: Format, codes: Tensor, scales: Tensor, dtype: str) -> Tensor:
    """Gives N x groups x group size."""
    b = codes.builder
    if form.is_tiled:
        codes, scales = _untile(codes), _untile(scales)
    table = b.table(form.levels, dtype) if form.levels else None

    def decode(code: Scalar, stored: Scalar, _: Scalar) -> list[Scalar]:
        level = code if table is None else b.element(table, [code])
        return [level.to(dtype) * _scale(form, stored)]

    output = b.empty(dtype, codes.shape), "ngk"
    return b.generic([(codes, "ngk"), (scales, "ng")], [output], decode)[0]
