"""What a call needs from each array library. None is imported until its arrays are passed."""

import importlib
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from warpfold import dtypes

Array = Any
HOST = "cpu"


@dataclass(frozen=True)
class View:
    """Where an array's elements are. Strides count elements, and are None if they cannot."""

    library: "Library"
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    address: int
    device: str  # Such as `cpu`, `cuda:0` or `hip:1`.
    writable: bool = True

    @property
    def is_row_major(self) -> bool:
        return self.has_strides(row_major(self.shape))

    def has_strides(self, wanted: Sequence[int]) -> bool:
        """-1 stands for any stride."""
        return 0 in self.shape or (
            self.strides is not None
            and all(
                extent == 1 or stride in (-1, mine)
                for extent, mine, stride in zip(self.shape, self.strides, wanted, strict=True)
            )
        )

    @property
    def span(self) -> int:
        """The bytes from the first element to the end of the last."""
        if 0 in self.shape or self.strides is None:
            return 0
        last = sum((n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True))
        return (last + 1) * dtypes.bits(self.dtype) // 8


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Library(ABC):
    name: str
    # Whether calls may skip Python once warm, and whether they must wait for their results.
    has_warm_path = False
    waits = False

    @abstractmethod
    def view(self, array: Array) -> View: ...

    @abstractmethod
    def allocator(self, like: Array, shape: Sequence[int], dtype: str) -> Callable[[], Array]:
        """Makes row-major arrays on the device of `like`."""

    def stream(self, like: Array) -> Callable[[], int]:
        """Gives the current stream on the device of `like`."""
        return int

    def packed_copy(self, array: Array) -> Array:
        return array.copy(order="C")

    def _dtype(self, dtype: object) -> str:
        name = str(dtype).removeprefix("torch.")
        if name not in dtypes.FROM_LIBRARY_NAME:
            raise TypeError(f"has the element type {name}, which is not supported")
        return dtypes.FROM_LIBRARY_NAME[name]

    def _numpy_like(self, array: Array, address: int, device: str, writable: bool = True) -> View:
        size = array.itemsize
        steps = [s if n > 1 else 0 for n, s in zip(array.shape, array.strides, strict=True)]
        is_regular = all(step >= 0 and step % size == 0 for step in steps)
        strides = tuple(step // size for step in steps) if is_regular else None
        return View(self, self._dtype(array.dtype), array.shape, strides, address, device, writable)


def _numpy_dtype(dtype: str) -> Any:
    name = dtypes.LIBRARY_NAMES[dtype]
    module = "ml_dtypes" if dtype.startswith(("bf", "f8")) else "numpy"
    return getattr(importlib.import_module(module), name)


class _Numpy(Library):
    name = "numpy"

    def view(self, array: Array) -> View:
        return self._numpy_like(array, array.ctypes.data, HOST, array.flags.writeable)

    def allocator(self, like: Array, shape: Sequence[int], dtype: str) -> Callable[[], Array]:
        return partial(importlib.import_module("numpy").empty, shape, _numpy_dtype(dtype))


class _Torch(Library):
    name = "PyTorch"
    has_warm_path = True

    def view(self, array: Array) -> View:
        device = torch_device(array.device)
        if device is None or array.layout != sys.modules["torch"].strided:
            raise ValueError("is not a dense tensor on the CPU or a GPU")
        dtype = self._dtype(array.dtype)
        return View(self, dtype, tuple(array.shape), array.stride(), array.data_ptr(), device)

    def allocator(self, like: Array, shape: Sequence[int], dtype: str) -> Callable[[], Array]:
        torch = sys.modules["torch"]
        element = getattr(torch, dtypes.LIBRARY_NAMES[dtype])
        strides = row_major([max(extent, 1) for extent in shape])
        # Inductor's allocator skips the dispatcher, but knows only the current device.
        if like.is_cuda and torch.cuda.device_count() == 1:
            allocate = torch._C._dynamo.guards._empty_strided_cuda
            return partial(allocate, tuple(shape), tuple(strides), element)
        # This takes half the time of `torch.empty`.
        return partial(torch.empty_strided, shape, strides, dtype=element, device=like.device)

    def packed_copy(self, array: Array) -> Array:
        return array.clone(memory_format=sys.modules["torch"].contiguous_format)

    def stream(self, like: Array) -> Callable[[], int]:
        if not like.is_cuda:
            return int
        return partial(sys.modules["torch"]._C._cuda_getCurrentRawStream, like.device.index)


def torch_device(device: Any) -> str | None:
    if device.type != "cuda":
        return HOST if device.type == "cpu" else None
    return f"{'hip' if sys.modules['torch'].version.hip else 'cuda'}:{device.index}"


class _CuPy(Library):
    name = "CuPy"
    has_warm_path = True

    def view(self, array: Array) -> View:
        kind = "hip" if sys.modules["cupy"].cuda.runtime.is_hip else "cuda"
        return self._numpy_like(array, array.data.ptr, f"{kind}:{array.device.id}")

    def allocator(self, like: Array, shape: Sequence[int], dtype: str) -> Callable[[], Array]:
        cupy, device, element = sys.modules["cupy"], like.device.id, _numpy_dtype(dtype)

        def allocate() -> Array:
            with cupy.cuda.Device(device):
                return cupy.empty(shape, element)

        return allocate

    def stream(self, like: Array) -> Callable[[], int]:
        current, device = sys.modules["cupy"].cuda.get_current_stream, like.device.id
        return lambda: current(device).ptr


class _Jax(Library):
    """JAX tells nobody its stream, so a call waits for its arguments and for its results."""

    name = "JAX"
    waits = True

    def view(self, array: Array) -> View:
        if isinstance(array, sys.modules["jax"].core.Tracer) or len(array.devices()) != 1:
            raise ValueError("is traced or sharded; pass a concrete array on one device")
        kind, index = array.__dlpack_device__()
        device = {2: f"cuda:{index}", 10: f"hip:{index}"}.get(kind, HOST)
        address = array.block_until_ready().unsafe_buffer_pointer()
        dtype = self._dtype(array.dtype)
        return View(self, dtype, array.shape, row_major(array.shape), address, device, False)

    def allocator(self, like: Array, shape: Sequence[int], dtype: str) -> Callable[[], Array]:
        jax, (device,) = sys.modules["jax"], like.devices()

        def allocate() -> Array:
            with jax.enable_x64(True), jax.default_device(device):
                # The sum is a new buffer that nothing else has seen, whatever JAX has cached.
                zeros = jax.numpy.zeros(shape, _numpy_dtype(dtype))
                return zeros + zeros

        return allocate


NUMPY, TORCH = _Numpy(), _Torch()
_LIBRARIES = [
    ("torch", "Tensor", TORCH),
    ("numpy", "ndarray", NUMPY),
    ("cupy", "ndarray", _CuPy()),
    ("jax", "Array", _Jax()),
]


def view(array: Array, name: str) -> View:
    """Describes `array`. An error calls it `name`."""
    for module, kind, library in _LIBRARIES:
        if module in sys.modules and isinstance(array, getattr(sys.modules[module], kind)):
            try:
                return library.view(array)
            except (TypeError, ValueError) as error:
                raise type(error)(f"{name} {error}") from None
    raise TypeError(
        f"{name} is a {type(array).__name__}, not an array of numpy, PyTorch, CuPy or JAX"
    )
