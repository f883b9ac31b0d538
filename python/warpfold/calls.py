"""The cold path of a call: checks the arrays, compiles for their layout, and launches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from warpfold import _core, arrays, dtypes, programs
from warpfold.arrays import HOST, Array, View

_DYNAMIC = -1


@dataclass(frozen=True)
class Callee:
    """A program's source and signature."""

    request: programs.Request
    parameters: Sequence[_core.Parameter]
    # The type of each result's array, where it is not the plain one for the MLIR type.
    result_dtypes: Sequence[str] = ()
    names: Sequence[str] = ()
    # The device for host arrays.
    device: str = HOST
    # Whether earlier work on the stream must finish before even constant arguments are read.
    wait_first: bool = False

    def name(self, position: int) -> str:
        return self.names[position] if self.names else f"argument {position}"


def _spell(shape: Sequence[int], dtype: str) -> str:
    return "x".join([*("?" if extent == _DYNAMIC else str(extent) for extent in shape), dtype])


def _array_shape(tensor: _core.TensorType) -> tuple[int, ...]:
    """Sub-byte elements are packed into bytes along the last axis, or else along all axes."""
    shape, each = tuple(tensor.shape), max(8 // tensor.bits, 1)
    if each == 1 or (shape and shape[-1] == _DYNAMIC):
        return shape
    if shape and shape[-1] % each == 0:
        return (*shape[:-1], shape[-1] // each)
    return (-(-math.prod(shape) // each),)


def _check_type(view: View, tensor: _core.TensorType, name: str) -> _core.TensorType:
    """Gives the type that the program sees the array as."""
    is_packed = tensor.bits < 8
    wanted = _array_shape(tensor)
    spelled = _spell(wanted, "u8" if is_packed else tensor.element)
    if is_packed:
        spelled += f", which packs {tensor}"
    # Unsigned integers can stand for the bits of any type.
    accepted = {f"u{max(tensor.bits, 8)}", "i8" if is_packed else tensor.element}
    if view.dtype not in accepted and (view.dtype, tensor.element) != ("bool", "i8"):
        raise TypeError(f"{name} is {_spell(view.shape, view.dtype)}, but must be {spelled}")
    if len(wanted) != len(view.shape) or any(
        extent not in (_DYNAMIC, given) for extent, given in zip(wanted, view.shape, strict=True)
    ):
        raise ValueError(f"{name} is {_spell(view.shape, view.dtype)}, but must be {spelled}")
    if not is_packed:
        return _core.TensorType(tensor.element, view.shape)
    if _DYNAMIC not in tensor.shape:
        return tensor
    return _core.TensorType(tensor.element, [*view.shape[:-1], view.shape[-1] * 8 // tensor.bits])


def _fits(view: View, parameter: _core.Parameter) -> bool:
    return view.has_strides(parameter.strides) if parameter.strides else view.is_row_major


def _layout(view: View, parameter: _core.Parameter, position: int) -> programs.Layout | None:
    """How the program must be told that `view` differs from what it assumes."""
    strides: tuple[int, ...] = ()
    if not _fits(view, parameter):
        assert view.strides is not None
        # Where extents change from call to call, so do strides; one program serves them all.
        varies = _DYNAMIC in parameter.type.shape
        strides = tuple(_DYNAMIC if varies and step > 1 else step for step in view.strides)
    is_aligned = view.address % min(parameter.alignment, 16) == 0
    alignment = 0 if is_aligned else dtypes.bits(view.dtype) // 8
    return (position, strides, alignment) if strides or alignment else None


def load(callee: Callee, views: dict[int, View], place: str) -> programs.Loaded:
    """The program for arrays on `place` that are laid out as `views` says, by position."""
    layouts = [_layout(view, callee.parameters[at], at) for at, view in views.items()]
    device = programs.open_device(callee.device if place == HOST else place, callee.request.target)
    return programs.load(replace(callee.request, layouts=tuple(filter(None, layouts))), device)


class Call:
    def __init__(self, callee: Callee, arguments: tuple[Any, ...]) -> None:
        if len(arguments) != len(callee.parameters):
            raise TypeError(f"expected {len(callee.parameters)} arguments, got {len(arguments)}")
        self._callee, self._arguments = callee, arguments
        self._views: dict[int, View] = {}
        self._copies: dict[int, Array] = {}
        self._operands = [self._operand(position) for position in range(len(arguments))]

        first = next(iter(self._views), None)
        self._like = None if first is None else arguments[first]
        self._library = arrays.NUMPY if first is None else self._views[first].library
        self._place = HOST if first is None else self._views[first].device
        for position, view in self._views.items():
            self._check_place(view, callee.name(position))
        agreeing = HOST, "auto", self._place, self._place.partition(":")[0]
        if self._place != HOST and callee.device not in agreeing:
            name = callee.name(first or 0)
            raise ValueError(f"{name} is on {self._place}, but must be on {callee.device}")
        self._loaded = load(callee, self._views, self._place)

    def _check_place(self, view: View, name: str) -> None:
        if view.library is not self._library:
            raise TypeError(f"{name} is an array of {view.library.name}, not {self._library.name}")
        if view.device != self._place:
            raise ValueError(f"{name} is on {view.device}, but the first array is on {self._place}")

    def _operand(self, position: int) -> _core.Operand:
        parameter, name = self._callee.parameters[position], self._callee.name(position)
        argument = self._arguments[position]
        if parameter.is_scalar:
            try:
                return _core.Operand.scalar(parameter.type, argument)
            except TypeError:
                kind = type(argument).__name__
                raise TypeError(f"{name} is a {kind}, but must be {parameter.type}") from None
        view = arrays.view(argument, name)
        tensor = _check_type(view, parameter.type, name)
        if parameter.is_written and (not view.writable or _repeats_elements(view)):
            raise ValueError(f"{name} is written in place, but is read-only or broadcast")
        is_packed = tensor.bits < 8
        is_odd = view.strides is None or view.address % (dtypes.bits(view.dtype) // 8) != 0
        if is_odd or (is_packed and not view.is_row_major):
            self._copies[position] = view.library.packed_copy(argument)
            view = arrays.view(self._copies[position], name)
        self._views[position] = view
        return _core.Operand(tensor, () if is_packed else view.strides or (), view.address)

    def _check_out(self, out: Any, types: Sequence[_core.TensorType]) -> list[Array]:
        given = list(out) if isinstance(out, tuple | list) else [out]
        if len(given) != len(types):
            raise TypeError(f"out has {len(given)} arrays, but there are {len(types)} results")
        named = {self._callee.name(position): view for position, view in self._views.items()}
        for index, (array, tensor) in enumerate(zip(given, types, strict=True)):
            name = f"out[{index}]" if len(given) > 1 else "out"
            named[name] = view = arrays.view(array, name)
            self._check_place(view, name)
            _check_type(view, tensor, name)
            if not view.writable or not view.is_row_major:
                raise ValueError(f"{name} must be writable and contiguous")
        for (earlier, a), (name, b) in combinations(named.items(), 2):
            ends = min(a.address + a.span, b.address + b.span)
            if name.startswith("out") and max(a.address, b.address) < ends:
                raise ValueError(f"{name} overlaps {earlier}")
        return given

    def _launch_staged(self, results: Sequence[View]) -> None:
        def stage(view: View) -> _core.Staging:
            return _core.Staging(self._loaded.device, view.span)

        inputs = {position: stage(view) for position, view in self._views.items()}
        outputs = [stage(view) for view in results]
        for position, staging in inputs.items():
            staging.write(self._views[position].address)
            self._operands[position].address = staging.address
        self._loaded.executable.launch(self._operands, [s.address for s in outputs], 0, True)
        for position, staging in inputs.items():
            if self._callee.parameters[position].is_written:
                staging.read(self._views[position].address)
        for view, staging in zip(results, outputs, strict=True):
            staging.read(view.address)

    def run(self, out: Any, dispatcher: _core.Dispatcher) -> Any:
        """Launches, and leaves `dispatcher` a plan for like calls if they can do without Python."""
        callee, library, executable = self._callee, self._library, self._loaded.executable
        try:
            types = executable.result_types(self._operands)
        except _core.Error as error:
            raise ValueError(str(error)) from None
        kinds = callee.result_dtypes or [tensor.element for tensor in types]
        allocators = [
            library.allocator(self._like, _array_shape(tensor), "u8" if tensor.bits < 8 else kind)
            for tensor, kind in zip(types, kinds, strict=True)
        ]
        results = [make() for make in allocators] if out is None else self._check_out(out, types)
        views = [arrays.view(result, "a result") for result in results]

        if self._place == HOST and (
            library is arrays.NUMPY or not self._loaded.device.is_simulator
        ):
            self._launch_staged(views)
        else:
            stream = library.stream(self._like)
            executable.launch(
                self._operands, [view.address for view in views], stream(), callee.wait_first
            )
            if library.waits:
                self._loaded.device.synchronize(stream())
            if library.has_warm_path and not self._copies:
                every = [*map(self._views.get, range(len(self._arguments))), *views]
                spans = [view.span if view else 0 for view in every]
                plan = executable, self._operands, spans, allocators, stream, callee.wait_first
                dispatcher._remember(self._arguments, out, *plan)
        for position, copy in self._copies.items():
            if callee.parameters[position].is_written:
                self._arguments[position][...] = copy
        if out is not None:
            return out
        return tuple(results) if len(results) > 1 else results[0] if results else None


def _repeats_elements(view: View) -> bool:
    steps = zip(view.shape, view.strides or (), strict=False)
    return 0 not in view.shape and any(extent > 1 and stride == 0 for extent, stride in steps)
