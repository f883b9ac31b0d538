"""Rules for the ops that compute each element by itself."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import torch

from warpfold import dtypes
from warpfold.builder import Tensor
from warpfold.scalars import Scalar
from warpfold.torch.rules import Kind, Site, Unsupported, dtype_of, rule


def apply(site: Site, body: Callable[..., Scalar], *operands: Any, common: str = "") -> Tensor:
    """As in PyTorch, tensors are cast to a common type, and arithmetic is in 32 bits or more."""
    b, common = site.b, common or site.dtype
    wide = dtypes.widened(common)

    def lift(operand: Any) -> Scalar | Tensor:
        if isinstance(operand, Tensor):
            return operand
        if isinstance(operand, bool | int | float):
            return b.code.constant(operand, common if site.dtype == "bool" else wide).to(wide)
        return b.size(operand).to(wide)

    lifted = list(map(lift, operands))

    def compute(*elements: Scalar) -> Scalar:
        rest = iter(elements)
        return body(
            *(x if isinstance(x, Scalar) else next(rest).to(common).to(wide) for x in lifted)
        )

    tensors = [operand for operand in lifted if isinstance(operand, Tensor)]
    return b.map(compute, *tensors, dtype=site.dtype, shape=site.shape)


def _sigmoid(x: Scalar) -> Scalar:
    return 1 / (1 + (-x).apply("math.exp"))


def _when_float(op: str, x: Scalar) -> Scalar:
    return x.apply(op) if x.is_float else x


def _math(name: str) -> Callable[[Scalar], Scalar]:
    return lambda x: x.apply(f"math.{name}")


_FUNCTIONS = "cos erf exp exp2 expm1 log log1p log2 rsqrt sin sqrt tanh"
_BODIES: dict[str, Callable[..., Scalar]] = {
    **{name: _math(name) for name in _FUNCTIONS.split()},
    **{name: partial(_when_float, f"math.{name}") for name in ("ceil", "floor", "trunc")},
    "round": partial(_when_float, "math.roundeven"),
    "abs": abs,
    "neg": Scalar.__neg__,
    "reciprocal": lambda x: 1 / x,
    "relu": lambda x: x.maximum(0),
    "sigmoid": _sigmoid,
    "silu": lambda x: x / (1 + (-x).apply("math.exp")),
    "mul.Tensor mul.Scalar": Scalar.__mul__,
    "div.Tensor div.Scalar": Scalar.__truediv__,
    "maximum clamp_min.Tensor clamp_min": Scalar.maximum,
    "minimum clamp_max.Tensor clamp_max": Scalar.minimum,
    "bitwise_and.Tensor bitwise_and.Scalar logical_and": Scalar.__and__,
    "bitwise_or.Tensor bitwise_or.Scalar logical_or": operator.or_,
    "bitwise_xor.Tensor bitwise_xor.Scalar logical_xor": Scalar.__xor__,
    "bitwise_not logical_not": Scalar.__invert__,
}
_COMPARISONS: dict[str, Callable[..., Scalar]] = {
    "eq": Scalar.equal,
    "ne": Scalar.not_equal,
    "lt": Scalar.__lt__,
    "le": Scalar.__le__,
    "gt": Scalar.__gt__,
    "ge": Scalar.__ge__,
}


def _plain(body: Callable[..., Scalar], site: Site, *operands: Any) -> Tensor:
    return apply(site, body, *operands)


def _compare(body: Callable[..., Scalar], site: Site, x: Tensor, other: Any) -> Tensor:
    given = site.example(1)
    common = dtype_of(
        torch.result_type(site.example(0), 0 if type(given) is torch.SymInt else given)
    )
    if not dtypes.is_float(common) and not isinstance(other, Tensor):
        common = "i64"  # The number may not fit in the tensor's type.
    return apply(site, body, x, other, common=common)


for _names, _body in _BODIES.items():
    rule(Kind.LIGHT, _names)(partial(_plain, _body))
for _name, _body in _COMPARISONS.items():
    rule(Kind.LIGHT, f"{_name}.Tensor {_name}.Scalar")(partial(_compare, _body))


@rule(Kind.LIGHT, "add.Tensor add.Scalar")
def _add(site: Site, x: Any, y: Any, alpha: Any = 1) -> Tensor:
    if site.dtype == "bool":
        return apply(site, lambda u, v, factor: u | v & factor, x, y, alpha)
    if alpha == 1:
        return apply(site, Scalar.__add__, x, y)
    return apply(site, lambda u, v, factor: u + v * factor, x, y, alpha)


@rule(Kind.LIGHT, "sub.Tensor sub.Scalar")
def _sub(site: Site, x: Any, y: Any, alpha: Any = 1) -> Tensor:
    return apply(site, Scalar.__sub__, x, y) if alpha == 1 else _add(site, x, y, -alpha)


@rule(Kind.LIGHT, "rsub.Tensor rsub.Scalar")
def _rsub(site: Site, x: Any, y: Any, alpha: Any = 1) -> Tensor:
    return _sub(site, y, x, alpha)


@rule(Kind.LIGHT, "pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar")
def _pow(site: Site, x: Any, exponent: Any) -> Tensor:
    if exponent in (1, 2, 3):
        return apply(site, lambda v: reduce(operator.mul, [v] * int(exponent)), x)
    if not dtypes.is_float(site.dtype):
        raise Unsupported("raises integers to a power other than 1, 2 or 3")
    if exponent in (0.5, -0.5):
        return apply(site, _math("sqrt" if exponent > 0 else "rsqrt"), x)
    return apply(site, lambda v, power: v.apply("math.powf", power), x, exponent)


@rule(Kind.LIGHT, "gelu")
def _gelu(site: Site, x: Tensor, approximate: str = "none") -> Tensor:
    def gelu(v: Scalar) -> Scalar:
        if approximate == "tanh":
            curve = ((v + v * v * v * 0.044715) * math.sqrt(2 / math.pi)).apply("math.tanh")
        else:
            curve = (v * math.sqrt(0.5)).apply("math.erf")
        return v * 0.5 * (curve + 1)

    return apply(site, gelu, x)


@rule(Kind.LIGHT, "clamp clamp.Tensor")
def _clamp(site: Site, x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if min is not None:
        x = apply(site, Scalar.maximum, x, min)
    return x if max is None else apply(site, Scalar.minimum, x, max)


@rule(Kind.LIGHT, "isnan")
def _isnan(site: Site, x: Tensor) -> Tensor:
    return apply(site, lambda v: v.not_equal(v), x, common=x.dtype)


@rule(Kind.LIGHT, "where.self")
def _where(site: Site, condition: Tensor, yes: Tensor, no: Tensor) -> Tensor:
    def pick(chosen: Scalar, u: Scalar, v: Scalar) -> Scalar:
        return chosen.to("bool").select(u.to(site.dtype), v)

    return site.b.map(pick, condition, yes, no, dtype=site.dtype, shape=site.shape)


@rule(Kind.LIGHT, "masked_fill.Scalar masked_fill.Tensor")
def _masked_fill(site: Site, x: Tensor, mask: Tensor, value: Any) -> Tensor:
    return _where(site, mask, _full(site, None, value), x)


@rule(Kind.LIGHT, "_to_copy clone lift_fresh_copy")
def _convert(site: Site, x: Tensor, **_: Any) -> Tensor:
    return site.b.convert(x, site.dtype)


@rule(Kind.LIGHT, "copy")
def _copy(site: Site, _: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return site.b.convert(source, site.dtype, site.shape)


@rule(Kind.LIGHT, "copy_")
def _overwrite(site: Site, target: Tensor, source: Tensor, non_blocking: bool = False) -> None:
    if site.node.users or site.node.all_input_nodes[0].op != "placeholder":
        raise Unsupported("is not the final write to an input")
    site.b.overwrite(target, _copy(site, target, source))


@rule(Kind.LIGHT, "full full_like fill.Scalar")
def _full(site: Site, _: Any, value: Any, **__: Any) -> Tensor:
    return apply(site, lambda v: v, value)


@rule(Kind.LIGHT, "scalar_tensor")
def _scalar_tensor(site: Site, value: Any, **_: Any) -> Tensor:
    return _full(site, None, value)


for _names, _value in [("zeros zeros_like new_zeros", 0), ("ones ones_like new_ones", 1)]:
    rule(Kind.LIGHT, _names)(lambda site, *_, value=_value, **__: _full(site, None, value))


@rule(Kind.LIGHT, "arange arange.start arange.start_step")
def _arange(site: Site, *bounds: Any, **_: Any) -> Tensor:
    if dtypes.is_float(site.dtype) or any(isinstance(bound, float) for bound in bounds):
        raise Unsupported("counts in floats")
    start, step = bounds[0] if len(bounds) > 1 else 0, bounds[2] if len(bounds) > 2 else 1
    return apply(site, lambda first, by: first + by * site.b.position(0), start, step)
