"""`warpfold.compile`, and the callable that it returns."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from warpfold import _core, programs
from warpfold.arrays import HOST
from warpfold.calls import Call, Callee


class Function(_core.Dispatcher):
    """A compiled function: `f(*arguments, out=None)` gives one array, a tuple, or None.

    What can be inspected is the code for row-major arguments on the default device.
    """

    def __init__(self, callee: Callee) -> None:
        super().__init__()
        self._callee = callee

    def _call_cold(self, arguments: tuple[Any, ...], out: Any) -> Any:
        return Call(self._callee, arguments).run(out, self)

    @cached_property
    def _request(self) -> programs.Request:
        device = programs.open_device(self._callee.device, self._callee.request.target)
        return replace(self._callee.request, target=device.target)

    @cached_property
    def _program(self) -> _core.Program:
        return programs.compile_program(self._request)

    @property
    def source(self) -> str:
        return self._callee.request.source

    @property
    def kernels(self) -> list[_core.Kernel]:
        """Each kernel's schedule and resources. A number that is not known is -1."""
        return self._program.kernels

    @cached_property
    def stages(self) -> dict[str, str]:
        """The IR after each stage of the pipeline, in order."""
        return self._request.stages()

    def explain(self) -> str:
        """The report that `--explain` prints."""
        return self._program.explain()

    def emit(self, form: str = "program") -> bytes:
        """The code as `program`, `llvm`, `ptx`, `cubin`, `amdgcn` or `hsaco`."""
        return self._program.emit(form)


def compile(
    source: str,
    *,
    strategy: str = "auto",
    target: str | None = None,
    device: str | None = None,
    function: str | None = None,
    constants: Sequence[int] = (),
    schedules: Sequence[str] = (),
    tuning: str | os.PathLike[str] | None = None,
    batch_invariant: bool = False,
    overlap: bool = True,
) -> Function:
    """Compiles MLIR text. The options are those of warpfold-run.

    Arrays on a GPU run there. `device` says where host arrays run: `auto`, `cuda`, `hip` or `sim`.
    `constants` are the positions of arguments that no kernel in flight writes.
    """
    if not isinstance(source, str):
        raise TypeError(f"source is a {type(source).__name__}, but must be MLIR text")
    request = programs.Request(
        source,
        target or "",
        strategy,
        function or "",
        tuple(schedules),
        Path(tuning).read_text(encoding="utf-8-sig") if tuning else "",
        batch_invariant,
        overlap,
        tuple(constants),
    )
    place = (device or HOST).lower()
    loaded = programs.load(request, programs.open_device(place, request.target))
    return Function(Callee(request, loaded.program.parameters, device=place))
