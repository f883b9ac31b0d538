"""Rules for reductions, softmax and skinny matrix products."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from warpfold import formulas, quantized
from warpfold.builder import Tensor
from warpfold.torch.rules import Kind, Site, Unsupported, rule

Dims = int | Sequence[int] | None


def _axes(x: Tensor, dim: Dims) -> list[int]:
    """PyTorch lets a scalar be reduced along axis 0, and reads an empty list as all axes."""
    given = [dim] if isinstance(dim, int) else dim or range(x.rank)
    return [axis % x.rank for axis in given] if x.rank else []


def _reduce(
    kind: str, site: Site, x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    if site.dtype == "bool":
        kind = {"sum": "max", "prod": "min"}.get(kind, kind)
    x = site.b.convert(x, site.dtype)
    if kind == "mean":
        return formulas.mean(x, _axes(x, dim), keepdim, site.dtype)
    return formulas.reduce(kind, x, _axes(x, dim), keepdim)


def _test(kind: str, site: Site, x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    axes = [] if dim == [] else _axes(x, dim)
    found = formulas.reduce(kind, site.b.convert(x, "bool"), axes, keepdim)
    return site.b.convert(found, site.dtype)


def _extreme(
    kind: str, site: Site, x: Tensor, dim: int | None = None, keepdim: bool = False
) -> list[Tensor]:
    return formulas.find_extreme(
        kind, x, None if dim is None or not x.rank else dim % x.rank, keepdim
    )


def _position(kind: str, *arguments: Any, **options: Any) -> Tensor:
    return _extreme(kind, *arguments, **options)[1]


rule(Kind.REDUCTION, "sum sum.dim_IntList")(partial(_reduce, "sum"))
rule(Kind.REDUCTION, "mean mean.dim")(partial(_reduce, "mean"))
rule(Kind.REDUCTION, "prod prod.dim_int")(partial(_reduce, "prod"))
rule(Kind.REDUCTION, "any any.dim any.dims")(partial(_test, "max"))
rule(Kind.REDUCTION, "all all.dim all.dims")(partial(_test, "min"))
for _kind in ("max", "min"):
    rule(Kind.REDUCTION, f"{_kind} a{_kind}")(partial(_reduce, _kind))
    rule(Kind.REDUCTION, f"{_kind}.dim")(partial(_extreme, _kind))
    rule(Kind.REDUCTION, f"arg{_kind}")(partial(_position, _kind))


@rule(Kind.REDUCTION, "var_mean.correction")
def _var_mean(
    site: Site, x: Tensor, dim: Dims = None, correction: float | None = None, keepdim: bool = False
) -> list[Tensor]:
    both = formulas.variance(x, _axes(x, dim), keepdim, 1 if correction is None else correction)
    return [site.b.convert(each, site.dtype) for each in both]


@rule(Kind.REDUCTION, "var.correction")
def _var(site: Site, *arguments: Any, **options: Any) -> Any:
    return _var_mean(site, *arguments, **options)[0]


def _softmax(site: Site, x: Tensor, dim: int, *_: Any, log: bool, safe: bool) -> Tensor:
    row = site.b.reshape(x, x.shape or [1])
    y = formulas.softmax(row, dim % row.rank, site.dtype, log=log, safe=safe)
    return site.b.reshape(y, site.shape)


rule(Kind.REDUCTION, "_softmax")(partial(_softmax, log=False, safe=False))
rule(Kind.REDUCTION, "_safe_softmax")(partial(_softmax, log=False, safe=True))
rule(Kind.REDUCTION, "_log_softmax")(partial(_softmax, log=True, safe=False))


# The loops of each operand and of the result, by the operands' ranks.
_PRODUCTS = {
    (1, 1): ("k", "k", ""),
    (2, 1): ("mk", "k", "m"),
    (2, 2): ("mk", "kn", "mn"),
    (3, 3): ("bmk", "bkn", "bmn"),
}


def _product(site: Site, x: Tensor, y: Tensor, first: int) -> Tensor:
    """`x` is argument number `first`."""
    left, right, result = _PRODUCTS[x.rank, y.rank]
    if "n" in result:
        sizes = [*site.example(first).shape[-2:], site.example(first + 1).shape[-1]]
        # A test of a dynamic size becomes a guard, so fixed sizes go first.
        sizes.sort(key=lambda size: not isinstance(size, int))
        if all(size > site.max_rows for size in sizes):
            raise Unsupported(f"is not skinny: M, N and K all exceed max_rows = {site.max_rows}")
    return formulas.contract(x, left, y, right, list(result))


@rule(Kind.REDUCTION, "mm bmm mv dot")
def _multiply(site: Site, x: Tensor, y: Tensor) -> Tensor:
    return site.b.convert(_product(site, x, y, 0), site.dtype)


@rule(Kind.REDUCTION, "addmm baddbmm addmv")
def _multiply_add(
    site: Site, bias: Tensor, x: Tensor, y: Tensor, beta: float = 1, alpha: float = 1
) -> Tensor:
    b, total = site.b, _product(site, x, y, 1)
    if alpha != 1:
        total = b.map(lambda v: v * alpha, total)
    if beta != 0:
        total = b.map(lambda v, u: v + (u if beta == 1 else v.lift(u) * beta), total, bias)
    return b.convert(total, site.dtype)


@rule(Kind.REDUCTION, "warpfold::quantized_linear")
def _quantized_linear(site: Site, x: Tensor, codes: Tensor, scales: Tensor, format: str) -> Tensor:
    if site.node.all_input_nodes[1].op != "placeholder":
        raise Unsupported("has codes that are not an input of the graph")
    weight = quantized.dequantize(quantized.find_format(format), codes, scales, x.dtype)
    return formulas.linear(x, weight, None)
