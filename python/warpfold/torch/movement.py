"""Rules for views, and for the ops that only move elements."""

from collections.abc import Sequence
from typing import Any

from warpfold import formulas
from warpfold.builder import Tensor
from warpfold.torch.rewrites import writes_one_slice
from warpfold.torch.rules import Kind, Site, Unsupported, extent_of, rule

_RESHAPES = "alias detach view _unsafe_view unsqueeze squeeze squeeze.dim squeeze.dims"


@rule(Kind.VIEW, _RESHAPES)
def _reshape(site: Site, x: Tensor, *_: Any) -> Tensor:
    return site.b.reshape(x, site.shape)


@rule(Kind.VIEW, "expand")
def _expand(site: Site, x: Tensor, *_: Any, **__: Any) -> Tensor:
    return site.b.convert(x, x.dtype, site.shape)


@rule(Kind.VIEW, "permute")
def _permute(site: Site, x: Tensor, order: Sequence[int]) -> Tensor:
    return site.b.permute(x, [axis % x.rank for axis in order])


@rule(Kind.VIEW, "t transpose.int")
def _transpose(site: Site, x: Tensor, first: int = 0, second: int = -1) -> Tensor:
    order = list(range(x.rank))
    if order:
        order[first], order[second] = order[second], order[first]
    return site.b.permute(x, order)


def _position(site: Site, axis: int, position: int) -> Any:
    """Argument `position` as an index along `axis` of the first, counted from the start."""
    given = site.example(position) if position < len(site.node.args) else None
    if given is None:
        return 0
    return extent_of(given + site.example(0).shape[axis] if given < 0 else given)


@rule(Kind.VIEW, "slice.Tensor")
def _slice(
    site: Site, x: Tensor, axis: int = 0, start: Any = None, end: Any = None, step: Any = 1
) -> Tensor:
    if site.shape == x.shape:
        return x
    if not isinstance(step, int):
        raise Unsupported("has a step that is not fixed")
    is_before = start is not None and site.example(2) < -site.example(0).shape[axis]
    first = 0 if is_before else _position(site, axis, 2)
    return site.b.slice(x, axis % x.rank, first, site.shape[axis], step)


@rule(Kind.VIEW, "select.int")
def _select(site: Site, x: Tensor, axis: int, _: Any) -> Tensor:
    return site.b.reshape(site.b.slice(x, axis % x.rank, _position(site, axis, 2), 1), site.shape)


@rule(Kind.LIGHT, "cat")
def _cat(site: Site, parts: Sequence[Tensor], axis: int = 0) -> Tensor:
    converted = [site.b.convert(part, site.dtype) for part in parts]
    return site.b.concat(converted, axis % len(site.shape))


@rule(Kind.LIGHT, "embedding")
def _embedding(site: Site, table: Tensor, indices: Tensor, *_: Any) -> Tensor:
    return formulas.gather(table, 0, indices)


@rule(Kind.LIGHT, "index_select")
def _index_select(site: Site, x: Tensor, axis: int, indices: Tensor) -> Tensor:
    if x.rank == 0:
        raise Unsupported("indexes a scalar")
    return site.b.reshape(formulas.gather(x, axis % x.rank, indices), site.shape)


@rule(Kind.LIGHT, "index_copy_")
def _write_slice(site: Site, cache: Tensor, axis: int, index: Tensor, part: Tensor) -> None:
    if not writes_one_slice(site.node):
        raise Unsupported("does not write one slice of an input of fixed length")
    start = site.b.element(index, [site.b.size(0)] * index.rank)
    site.b.overwrite(cache, site.b.insert(cache, axis % cache.rank, start, part))
