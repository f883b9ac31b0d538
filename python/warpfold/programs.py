"""Compiles programs and loads them on devices, each once in a process."""

import os
import threading
import warnings
from dataclasses import asdict, dataclass, replace

from warpfold import _core, cache
from warpfold.arrays import HOST

# An argument's position, its strides (none to leave them) and its alignment (0 to leave it).
Layout = tuple[int, tuple[int, ...], int]


@dataclass(frozen=True)
class Request:
    """All that a compiled program depends on."""

    source: str
    target: str = ""
    strategy: str = "auto"
    function: str = ""
    schedules: tuple[str, ...] = ()
    tuning: str = ""
    batch_invariant: bool = False
    overlap: bool = True
    constants: tuple[int, ...] = ()
    layouts: tuple[Layout, ...] = ()
    simulator_only: bool = False

    def stages(self) -> dict[str, str]:
        return dict(_core.compile(**asdict(self), keep_stages=True)[1])


@dataclass(frozen=True)
class Loaded:
    request: Request
    program: _core.Program
    device: _core.Device
    executable: _core.Executable


# Nothing is ever dropped: a CUDA graph may hold an executable's kernels and workspace.
_devices: dict[tuple[str, str], _core.Device] = {}
_loaded: dict[tuple[Request, _core.Device], Loaded] = {}
_locks: dict[tuple[Request, _core.Device], threading.Lock] = {}


def open_device(name: str, target: str) -> _core.Device:
    """`name` is as for warpfold-run, or `HOST` for the device that serves host arrays."""
    if name == HOST:
        name = os.environ.get("WARPFOLD_DEVICE") or "auto"
    if (name, target) not in _devices:
        device = _devices.setdefault((name, target), _core.Device(name, target))
        if device.notice:
            warnings.warn(f"Warpfold is {device.notice}", stacklevel=2)
    return _devices[name, target]


def load(request: Request, device: _core.Device) -> Loaded:
    request = replace(request, target=device.target)
    key = request, device
    with _locks.setdefault(key, threading.Lock()):
        if key not in _loaded:
            wanted = replace(request, simulator_only=device.is_simulator)
            program = compile_program(wanted)
            _loaded[key] = Loaded(wanted, program, device, _core.Executable(device, program))
    return _loaded[key]


def compile_program(request: Request) -> _core.Program:
    program = cache.load(request)
    if program is None:
        program, _ = _core.compile(**asdict(request), keep_stages=False)
        cache.store(request, program)
    return program
