"""Writes a function of linalg on tensors. Each op is one generic, for the compiler to fuse."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import mul
from typing import Any

from warpfold import _core, dtypes, programs
from warpfold.calls import Callee
from warpfold.scalars import Code, Number, Scalar

# An int, or for a size that is known only at launch, an expression with +, * and ==.
Extent = Any
Shape = tuple[Extent, ...]
# For each axis of an operand, a label for the loop that runs along it, or None to stay at 0.
Loops = Sequence[Hashable]
Body = Callable[..., Sequence[Scalar]]


@dataclass(frozen=True, eq=False)
class Tensor:
    builder: "Builder"
    name: str
    dtype: str
    shape: Shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def type(self) -> str:
        extents = [str(extent) if isinstance(extent, int) else "?" for extent in self.shape]
        return f"tensor<{'x'.join([*extents, dtypes.stored(self.dtype)])}>"


def _typed(tensors: Sequence[Tensor | Scalar]) -> str:
    return f"{', '.join(t.name for t in tensors)} : {', '.join(t.type for t in tensors)}"


def _groups(shape: Shape, boundaries: Sequence[Extent]) -> list[list[int]]:
    """Groups the axes so that each group ends where the running product reaches a boundary."""
    groups: list[list[int]] = [[] for _ in boundaries]
    group = 0
    for axis, product in enumerate(accumulate(shape, mul) if groups else ()):
        groups[group].append(axis)
        if product == boundaries[group] and group + 1 < len(groups):
            group += 1
    return groups


class Builder:
    """`resolve` gives the `index` value of a dynamic extent that no argument has."""

    def __init__(self, resolve: Callable[[Extent], Scalar] | None = None) -> None:
        self.code = Code()
        self._resolve = resolve
        self._declarations: list[str] = []
        self._parameters: list[_core.Parameter] = []
        self._written: dict[int, Tensor] = {}
        self._axes: dict[Extent, tuple[Tensor, int]] = {}
        self._loops: list[Hashable] = []

    def _declare(self, spelled: str, dtype: str, shape: Shape, is_scalar: bool) -> str:
        name = f"%arg{len(self._parameters)}"
        extents = [extent if isinstance(extent, int) else -1 for extent in shape]
        tensor = _core.TensorType(dtypes.stored(dtype), extents)
        self._declarations.append(f"{name}: {spelled}")
        self._parameters.append(_core.Parameter(tensor, is_scalar, False))
        return name

    def argument(self, dtype: str, shape: Shape) -> Tensor:
        tensor = Tensor(self, "", dtype, tuple(shape))
        tensor = replace(tensor, name=self._declare(tensor.type, dtype, tensor.shape, False))
        for axis, extent in enumerate(shape):
            self._axes.setdefault(extent, (tensor, axis))
        return tensor

    def scalar_argument(self, dtype: str) -> Scalar:
        return Scalar(self.code, self._declare(dtype, dtype, (), True), dtype)

    def overwrite(self, argument: Tensor, value: Tensor) -> None:
        """Makes the function leave `value` in the memory of `argument`."""
        position = int(argument.name.removeprefix("%arg"))
        self._written[position] = value
        self._declarations[position] += " {warpfold.written}"
        self._parameters[position] = _core.Parameter(self._parameters[position].type, False, True)

    def finish(self, results: Sequence[Tensor], **options: Any) -> Callee:
        """`options` are fields of a `programs.Request`."""
        returned = [*results, *(value for _, value in sorted(self._written.items()))]
        types = ", ".join(tensor.type for tensor in returned)
        header = f"func.func @main({', '.join(self._declarations)}) -> ({types}) {{"
        source = "\n".join([header, *self.code.lines, f"  return {_typed(returned)}", "}\n"])
        request = programs.Request(source, **options)
        return Callee(request, self._parameters, [tensor.dtype for tensor in results])

    def size(self, extent: Extent) -> Scalar:
        if isinstance(extent, int):
            return self.code.constant(extent, "index")
        if extent in self._axes:
            tensor, axis = self._axes[extent]
            dim = f"tensor.dim {tensor.name}, {self.size(axis).name} : {tensor.type}"
            return Scalar(self.code, self.code.define(dim), "index")
        assert self._resolve is not None
        return self._resolve(extent)

    def _mixed(self, extents: Sequence[Extent]) -> str:
        spelled = [str(n) if isinstance(n, int) else self.size(n).name for n in extents]
        return f"[{', '.join(spelled)}]"

    def _define(self, op: str, dtype: str, shape: Sequence[Extent]) -> Tensor:
        """`op` is followed by the type of the result."""
        tensor = Tensor(self, "", dtype, tuple(shape))
        return replace(tensor, name=self.code.define(f"{op} {tensor.type}"))

    def empty(self, dtype: str, shape: Sequence[Extent]) -> Tensor:
        sizes = [self.size(extent).name for extent in shape if not isinstance(extent, int)]
        return self._define(f"tensor.empty({', '.join(sizes)}) :", dtype, shape)

    def full(self, value: Number | Scalar, dtype: str, shape: Sequence[Extent]) -> Tensor:
        scalar = value if isinstance(value, Scalar) else self.code.constant(value, dtype)
        scalar, empty = self._store(scalar, dtype), self.empty(dtype, shape)
        op = f"linalg.fill ins({scalar.name} : {scalar.type}) outs({_typed([empty])}) ->"
        return self._define(op, dtype, shape)

    def table(self, values: Sequence[float], dtype: str) -> Tensor:
        spelled = ", ".join(f"{value:.9e}" for value in values)
        return self._define(f"arith.constant dense<[{spelled}]> :", dtype, [len(values)])

    def _load(self, name: str, dtype: str) -> Scalar:
        return Scalar(self.code, name, "u8" if dtype == "bool" else dtype).to(dtype)

    def _store(self, value: Scalar, dtype: str) -> Scalar:
        return value.to(dtype).to("u8" if dtype == "bool" else dtype)

    def _block(self, taken: Sequence[Tensor], dialect: str, body: Body) -> None:
        """The inside of a region that takes an element of each tensor."""
        code = self.code
        elements = [(code.fresh(), tensor.dtype) for tensor in taken]
        code.add(f"^bb0({', '.join(f'{n}: {dtypes.stored(dtype)}' for n, dtype in elements)}):")
        code.indent += "  "
        values = body(*(self._load(*element) for element in elements))
        names, types = (", ".join(getattr(v, key) for v in values) for key in ("name", "type"))
        code.add(f"{dialect}.yield {names} : {types}")
        code.indent = code.indent[:-2]

    def along(
        self,
        op: str,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        axis: int,
        taken: Sequence[Tensor] = (),
        body: Body | None = None,
        suffix: str = "",
    ) -> list[Tensor]:
        """A scan, select or sort. `body` is its region, and takes an element of each of `taken`."""
        results = [replace(tensor, name=self.code.fresh()) for tensor in outputs]
        self.code.add(
            f"{', '.join(result.name for result in results)} = warpfold.{op} ins({_typed(inputs)}) "
            f"outs({_typed(outputs)}) dimension = {axis}{suffix}{' {' if body else ''}"
        )
        if body:
            self._block(taken, "warpfold", body)
            self.code.add("}")
        return results

    def scan(
        self,
        inputs: Sequence[Tensor],
        starts: Sequence[Number],
        axis: int,
        combine: Body,
        exclusive: bool = False,
    ) -> list[Tensor]:
        """`combine` takes an earlier value of each input, then a later one. None is `bool`."""
        inits = [self.code.constant(s, x.dtype) for s, x in zip(starts, inputs, strict=True)]
        op = "scan exclusive" if exclusive else "scan"
        return self.along(
            op, inputs, inputs, axis, [*inputs] * 2, combine, f" from ({_typed(inits)})"
        )

    def generic(
        self,
        inputs: Sequence[tuple[Tensor, Loops]],
        outputs: Sequence[tuple[Tensor, Loops]],
        body: Body,
    ) -> list[Tensor]:
        """Loops that the outputs lack are reduced. `body` takes an element of every operand."""
        labels = [label for _, loops in (*outputs, *inputs) for label in loops]
        self._loops = [label for label in dict.fromkeys(labels) if label is not None]

        def spell(loops: Loops) -> str:
            return ", ".join("0" if x is None else f"d{self._loops.index(x)}" for x in loops)

        operands = [*inputs, *outputs]
        maps = [f"affine_map<({spell(self._loops)}) -> ({spell(loops)})>" for _, loops in operands]
        kinds = ['"parallel"' if x in outputs[0][1] else '"reduction"' for x in self._loops]
        code = self.code
        results = [replace(tensor, name=code.fresh()) for tensor, _ in outputs]
        code.add(
            f"{', '.join(result.name for result in results)} = linalg.generic "
            f"{{indexing_maps = [{', '.join(maps)}], iterator_types = [{', '.join(kinds)}]}}"
        )
        ins = f"ins({_typed([tensor for tensor, _ in inputs])}) " if inputs else ""
        code.add(f"    {ins}outs({_typed([tensor for tensor, _ in outputs])}) {{")

        def stored(*values: Scalar) -> list[Scalar]:
            pairs = zip(body(*values), results, strict=True)
            return [self._store(value, result.dtype) for value, result in pairs]

        self._block([tensor for tensor, _ in operands], "linalg", stored)
        code.add(f"}} -> ({', '.join(result.type for result in results)})")
        return results

    def position(self, loop: Hashable) -> Scalar:
        """Inside a body, how far along `loop` the current point is. In `map`, loops are axes."""
        op = f"linalg.index {self._loops.index(loop)} : index"
        return Scalar(self.code, self.code.define(op), "index")

    def element(self, tensor: Tensor, indices: Sequence[Scalar]) -> Scalar:
        names = ", ".join(index.to("index").name for index in indices)
        name = self.code.define(f"tensor.extract {tensor.name}[{names}] : {tensor.type}")
        return self._load(name, tensor.dtype)

    def map(
        self,
        body: Callable[..., Scalar],
        *inputs: Tensor,
        dtype: str | None = None,
        shape: Sequence[Extent] | None = None,
    ) -> Tensor:
        """Applies `body` to broadcast inputs. By default the result is like the first."""
        extents = tuple(inputs[0].shape if shape is None else shape)

        def loops(x: Tensor) -> Loops:
            axes = enumerate(x.shape, len(extents) - x.rank)
            return [None if extent == 1 and extents[axis] != 1 else axis for axis, extent in axes]

        output = self.empty(dtype or inputs[0].dtype, extents), range(len(extents))
        return self.generic([(x, loops(x)) for x in inputs], [output], lambda *v: [body(*v[:-1])])[
            0
        ]

    def convert(self, x: Tensor, dtype: str, shape: Sequence[Extent] | None = None) -> Tensor:
        """Casts, and broadcasts to `shape`."""
        if x.dtype == dtype and (shape is None or tuple(shape) == x.shape):
            return x
        # As bytes, truth values are only moved, which the compiler takes to be free.
        if x.dtype == dtype == "bool":
            return replace(self.convert(replace(x, dtype="u8"), "u8", shape), dtype=dtype)
        return self.map(lambda v: v, x, dtype=dtype, shape=shape)

    def permute(self, x: Tensor, order: Sequence[int]) -> Tensor:
        if list(order) == list(range(x.rank)):
            return x
        output = self.empty(x.dtype, [x.shape[axis] for axis in order]), order
        return self.generic([(x, range(x.rank))], [output], lambda v, _: [v])[0]

    def reshape(self, x: Tensor, shape: Sequence[Extent]) -> Tensor:
        shape = tuple(shape)
        if shape == x.shape:
            return x
        if 0 in shape:
            return self.empty(x.dtype, shape)
        # Only the axes between two points where both shapes agree are merged and split again.
        shared = set(accumulate(shape, mul))
        ends = [n for n in dict.fromkeys(accumulate(x.shape, mul)) if n in shared and n != 1]
        if x.shape and math.prod(x.shape) != 1 and math.prod(x.shape) not in ends:
            ends.append(math.prod(x.shape))
        if len(ends) != x.rank:
            groups = _groups(x.shape, ends)
            merged = [math.prod(x.shape[axis] for axis in group) for group in groups]
            op = f"tensor.collapse_shape {x.name} {groups} : {x.type} into"
            x = self._define(op, x.dtype, merged)
        if len(shape) == x.rank:
            return replace(x, shape=shape)
        op = (
            f"tensor.expand_shape {x.name} {_groups(shape, ends)} output_shape {self._mixed(shape)}"
        )
        return self._define(f"{op} : {x.type} into", x.dtype, shape)

    def slice(self, x: Tensor, axis: int, start: Extent, length: Extent, step: int = 1) -> Tensor:
        def along(value: Extent, others: Sequence[Extent]) -> list[Extent]:
            return [value if index == axis else other for index, other in enumerate(others)]

        shape = along(length, x.shape)
        if 0 in shape:
            return self.empty(x.dtype, shape)
        box = map(self._mixed, [along(start, [0] * x.rank), shape, along(step, [1] * x.rank)])
        op = f"tensor.extract_slice {x.name}{' '.join(box)} : {x.type} to"
        return self._define(op, x.dtype, shape)

    def insert(self, x: Tensor, axis: int, start: Scalar, part: Tensor) -> Tensor:
        """`x` with `part` in the place that begins at `start` along `axis`."""
        starts = [start.to("index").name if index == axis else "0" for index in range(x.rank)]
        box = f"[{', '.join(starts)}] {self._mixed(part.shape)} {self._mixed([1] * x.rank)}"
        op = f"tensor.insert_slice {part.name} into {x.name}{box} : {part.type} into"
        return self._define(op, x.dtype, x.shape)

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        names, types = _typed(parts).split(" : ")
        op = f"tensor.concat dim({axis}) {names} : ({types}) ->"
        return self._define(op, parts[0].dtype, shape)
