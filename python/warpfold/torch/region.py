"""Writes one linalg function for a set of nodes."""

import operator
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_leaves

from warpfold import arrays, calls, quantized
from warpfold.builder import Builder, Extent, Tensor
from warpfold.scalars import Scalar
from warpfold.torch import elementwise, movement, prefixes, reductions  # noqa: F401 (they fill RULES)
from warpfold.torch.rules import RULES, Site, Unsupported, dtype_of, extent_of, shape_of

_SIZE_OPS = {
    "Add": "addi",
    "Mul": "muli",
    "Max": "maxsi",
    "Min": "minsi",
    "FloorDiv": "floordivsi",
    "CleanDiv": "divsi",
    "Mod": "remsi",
}


def is_tensor(node: Node) -> bool:
    return isinstance(node.meta.get("val"), torch.Tensor)


def _hint(size: int | torch.SymInt) -> int:
    return size if isinstance(size, int) else size.node.hint


def memory_order(node: Node) -> list[int]:
    """The axes of a node's value from outermost to innermost, as PyTorch would lay it out."""
    value = node.meta["val"]
    moving = [axis for axis in range(value.ndim) if _hint(value.shape[axis]) != 1]
    ordered = iter(sorted(moving, key=lambda axis: -_hint(value.stride(axis))))
    return [next(ordered) if axis in moving else axis for axis in range(value.ndim)]


def check_values(node: Node) -> None:
    """Raises `Unsupported` unless programs can take and give all that `node` does."""
    values = tree_leaves([each.meta.get("val") for each in (node, *node.all_input_nodes)])
    tensors = [value for value in values if isinstance(value, torch.Tensor)]
    if not all(isinstance(value, torch.Tensor | torch.SymInt | int) for value in values):
        raise Unsupported("takes a value that is neither a tensor nor a size")
    if free_unbacked_symbols(values):
        raise Unsupported("has a size that depends on data")
    devices = {arrays.torch_device(tensor.device) for tensor in tensors}
    if len(devices) != 1 or None in devices:
        raise Unsupported("does not stay on the CPU or on one GPU")
    for tensor in tensors:
        if tensor.layout != torch.strided or 0 in shape_of(tensor):
            raise Unsupported("has a sparse or empty tensor")
    if node.kwargs.get("pin_memory"):
        raise Unsupported("asks for pinned memory")


class Region:
    """`nodes` are in the graph's order, and `sizes` are its inputs that are symbols."""

    def __init__(self, nodes: Sequence[Node], sizes: dict[Extent, Node], max_rows: int) -> None:
        self._b, self._sizes, self._max_rows = Builder(self._resolve), sizes, max_rows
        self._values: dict[Node, Any] = {}
        self._symbols: dict[Extent, Scalar] = {}
        self.inputs: list[Node] = []
        inside = set(nodes)
        for node in nodes:
            for source in node.all_input_nodes:
                if is_tensor(source) and source not in inside and source not in self._values:
                    self._values[source] = self._declare(source, node)
                    self.inputs.append(source)
        for node in nodes:
            self._values[node] = self._lower(node)

    def _declare(self, source: Node, user: Node) -> Tensor:
        value = source.meta["val"]
        if user.target is torch.ops.warpfold.quantized_linear.default and source is user.args[1]:
            form = quantized.find_format(user.args[3])
            return quantized.declare_codes(self._b, form, shape_of(value))
        return self._b.argument(dtype_of(value.dtype), shape_of(value))

    def _resolve(self, size: Extent) -> Scalar:
        if size.is_Integer:
            return self._b.size(int(size))
        if size in self._sizes:
            if size not in self._symbols:
                self._symbols[size] = self._b.scalar_argument("index")
                self.inputs.append(self._sizes[size])
            return self._symbols[size]
        op, operands = _SIZE_OPS.get(type(size).__name__), size.args
        if size.is_Pow and size.exp.is_Integer and size.exp > 0:
            op, operands = "muli", [size.base] * int(size.exp)
        if op is None:
            raise Unsupported(f"has the size {size}, which cannot be computed from the inputs")
        return reduce(lambda x, y: x.apply(f"arith.{op}", y), map(self._b.size, operands))

    def _value(self, node: Node) -> Any:
        return self._values[node] if node in self._values else extent_of(node.meta["val"])

    def _lower(self, node: Node) -> Any:
        arguments, options = torch.fx.map_arg((node.args, node.kwargs), self._value)
        if node.target is operator.getitem:
            return operator.getitem(*arguments)
        first = tree_leaves(node.meta["val"])[0]
        site = Site(self._b, node, dtype_of(first.dtype), shape_of(first), self._max_rows)
        value = RULES[node.target].lower(site, *arguments, **options)
        # The graph may know a shorter name for a size than the rule worked out.
        is_alike = isinstance(value, Tensor) and replace(value, shape=site.shape).type == value.type
        return replace(value, shape=site.shape) if is_alike and value.shape != site.shape else value

    def finish(
        self, outputs: Iterable[Node], constants: Collection[Node], **options: Any
    ) -> calls.Callee:
        """Each output is row-major after its axes are put in `memory_order`."""
        results = [self._b.permute(self._values[node], memory_order(node)) for node in outputs]
        positions = tuple(at for at, node in enumerate(self.inputs) if node in constants)
        return self._b.finish(results, constants=positions, **options)

    def expected_views(self) -> dict[int, arrays.View]:
        """The layouts that tracing saw the tensor inputs in, by position."""

        def describe(value: torch.Tensor) -> arrays.View:
            shape, strides = (tuple(map(_hint, sizes)) for sizes in (value.shape, value.stride()))
            address = _hint(value.storage_offset()) * value.element_size()
            return arrays.View(arrays.TORCH, dtype_of(value.dtype), shape, strides, address, "")

        inputs = enumerate(self.inputs)
        return {at: describe(node.meta["val"]) for at, node in inputs if is_tensor(node)}
