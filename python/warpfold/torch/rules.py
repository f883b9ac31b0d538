"""The table of aten ops that the backend takes, and what a rule in it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import torch

from warpfold import dtypes
from warpfold.builder import Builder, Extent, Shape

_TAKEN_DTYPES = {"bool", "u8", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"}


class Unsupported(Exception):
    """Why an op is left to PyTorch."""


class Kind(Enum):
    # Costs nothing, so it is repeated wherever it is used.
    VIEW = "view"
    # Best computed where it is used.
    LIGHT = "light"
    # Best computed beside its siblings.
    REDUCTION = "reduction"


def dtype_of(dtype: torch.dtype) -> str:
    name = dtypes.FROM_LIBRARY_NAME.get(str(dtype).removeprefix("torch."))
    if name is None or name not in _TAKEN_DTYPES:
        raise Unsupported(f"works on {dtype}")
    return name


def extent_of(size: int | torch.SymInt) -> Extent:
    if isinstance(size, int):
        return size
    expression = size.node.expr
    return int(expression) if expression.is_number else expression


def shape_of(value: torch.Tensor) -> Shape:
    return tuple(map(extent_of, value.shape))


@dataclass(frozen=True)
class Site:
    """One node being lowered. `dtype` and `shape` are those of its first result."""

    b: Builder
    node: torch.fx.Node
    dtype: str
    shape: Shape
    max_rows: int

    def example(self, position: int) -> Any:
        """An argument as tracing saw it."""
        argument = self.node.args[position]
        return argument.meta["val"] if isinstance(argument, torch.fx.Node) else argument


@dataclass(frozen=True)
class Rule:
    kind: Kind
    # Takes a `Site`, then the op's arguments with a `Tensor` or an `Extent` for each node.
    lower: Callable[..., Any]


RULES: dict[Any, Rule] = {}


def rule(kind: Kind, names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`names` lists overloads, such as `neg add.Tensor warpfold::quantized_linear`."""

    def register(lower: Callable[..., Any]) -> Callable[..., Any]:
        for name in names.split():
            space, _, name = name.rpartition("::")
            op, _, overload = name.partition(".")
            packet = getattr(getattr(torch.ops, space or "aten"), op)
            RULES[getattr(packet, overload or "default")] = Rule(kind, lower)
        return lower

    return register
