"""Rules for scans, selects and sorts."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from warpfold import ops, prefixes
from warpfold.builder import Tensor
from warpfold.scalars import Scalar
from warpfold.torch.rules import Kind, Site, Unsupported, rule


@torch.library.custom_op("warpfold::select", mutates_args=())
def select(x: torch.Tensor, mask: torch.Tensor, dim: int = -1) -> tuple[torch.Tensor, torch.Tensor]:
    """`ops.select` with zeros past the count. Unlike `x[mask]`, it does not break a graph."""
    return ops.select(x.detach(), mask, dim, fill=0)


@select.register_fake
def _(x: torch.Tensor, mask: torch.Tensor, dim: int = -1) -> tuple[torch.Tensor, torch.Tensor]:
    torch._check(x.shape == mask.shape, lambda: "x and mask must have one shape")
    return x.new_empty(x.shape), x.new_empty(x.sum(dim).shape, dtype=torch.int64)


def _along(x: Tensor, dim: int, lower: Callable[[Tensor, int], list[Tensor]]) -> list[Tensor]:
    """PyTorch lets a scalar stand for a row of one element."""
    if x.rank:
        return lower(x, dim % x.rank)
    return [x.builder.reshape(each, []) for each in lower(x.builder.reshape(x, [1]), 0)]


def _accumulate(kind: str, site: Site, x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    if site.dtype == "bool":
        raise Unsupported("accumulates booleans")
    x = site.b.convert(x, site.dtype)
    return _along(x, dim, lambda row, axis: [prefixes.accumulate(kind, row, axis, site.dtype)])[0]


def _running_extreme(kind: str, _: Site, x: Tensor, dim: int) -> list[Tensor]:
    return _along(x, dim, partial(prefixes.running_extreme, kind))


for _kind in ("sum", "prod"):
    rule(Kind.REDUCTION, f"cum{_kind}")(partial(_accumulate, _kind))
for _kind in ("max", "min"):
    rule(Kind.REDUCTION, f"cum{_kind}")(partial(_running_extreme, _kind))


@rule(Kind.REDUCTION, "sort sort.stable")
def _sort(
    _: Site, x: Tensor, dim: int = -1, descending: bool = False, stable: Any = None
) -> list[Tensor]:
    return _along(x, dim, partial(prefixes.sort_with_positions, descending=descending))


@rule(Kind.REDUCTION, "topk")
def _topk(
    _: Site, x: Tensor, k: Any, dim: int = -1, largest: bool = True, sorted: bool = True
) -> list[Tensor]:
    return _along(x, dim, lambda row, axis: prefixes.topk(row, k, axis, largest))


@rule(Kind.LIGHT, "gather")
def _gather(_: Site, x: Tensor, dim: int, indices: Tensor, sparse_grad: bool = False) -> Tensor:
    if x.rank != indices.rank or not x.rank:
        raise Unsupported("indexes a scalar, or with one")
    return prefixes.take_along(x, dim % x.rank, indices)


@rule(Kind.REDUCTION, "warpfold::select")
def _select(_: Site, x: Tensor, mask: Tensor, dim: int = -1) -> list[Tensor]:
    return prefixes.select(x, mask, dim % x.rank, 0)


@rule(Kind.REDUCTION, "nonzero_static")
def _nonzero(site: Site, x: Tensor, size: Any, fill_value: int = -1) -> Tensor:
    b = site.b
    flat = b.reshape(x, [math.prod(x.shape)])
    found, count = prefixes.select(prefixes.positions(flat, 0), flat, 0, None)

    def coordinate(total: Scalar) -> Scalar:
        row, column = b.position(0), b.position(1)
        rest = b.element(found, [row]).to("index")
        value = rest
        for axis in reversed(range(x.rank)):
            own = rest.apply("arith.remui", b.size(x.shape[axis]))
            value, rest = column.equal(axis).select(own, value), rest / b.size(x.shape[axis])
        return (total > row).select(value.to("i64"), fill_value)

    return b.map(coordinate, count, shape=site.shape)
