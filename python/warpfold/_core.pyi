from collections.abc import Callable, Sequence
from typing import Any

__version__: str
library_path: str

class Error(RuntimeError): ...
class CompileError(Error): ...

class TensorType:
    element: str
    bits: int
    shape: list[int]
    def __init__(self, element: str, shape: Sequence[int], /) -> None: ...

class Parameter:
    type: TensorType
    strides: list[int]
    is_scalar: bool
    is_written: bool
    alignment: int
    def __init__(self, type: TensorType, is_scalar: bool, is_written: bool, /) -> None: ...

class Kernel:
    name: str
    schedule: str
    reason: str
    threads: int
    shared_bytes: int
    cluster: int
    bytes_moved: int
    registers: int
    spill_bytes: int

class Program:
    function: str
    target: str
    source: str
    parameters: list[Parameter]
    results: list[TensorType]
    kernels: list[Kernel]
    def __init__(self, data: bytes, /) -> None: ...
    def explain(self) -> str: ...
    def emit(self, form: str, /) -> bytes: ...

def target_names() -> list[str]: ...
def compile(
    source: str,
    target: str,
    strategy: str,
    function: str,
    schedules: Sequence[str],
    tuning: str,
    batch_invariant: bool,
    overlap: bool,
    constants: Sequence[int],
    layouts: Sequence[tuple[int, Sequence[int], int]],
    simulator_only: bool,
    keep_stages: bool,
) -> tuple[Program, list[tuple[str, str]]]: ...

class Device:
    target: str
    notice: str
    is_simulator: bool
    def __init__(self, name: str, target: str, /) -> None: ...
    def synchronize(self, stream: int, /) -> None: ...

class Staging:
    address: int
    def __init__(self, device: Device, bytes: int, /) -> None: ...
    def write(self, host: int, /) -> None: ...
    def read(self, host: int, /) -> None: ...

class Operand:
    address: int
    def __init__(self, type: TensorType, strides: Sequence[int], address: int, /) -> None: ...
    @staticmethod
    def scalar(type: TensorType, number: Any, /) -> Operand: ...

class Executable:
    def __init__(self, device: Device, program: Program, /) -> None: ...
    def result_types(self, operands: Sequence[Operand], /) -> list[TensorType]: ...
    def launch(
        self, operands: Sequence[Operand], results: Sequence[int], stream: int, wait_first: bool, /
    ) -> None: ...

class Dispatcher:
    def __call__(self, *arguments: Any, out: Any = None) -> Any: ...
    def _remember(
        self,
        arguments: tuple[Any, ...],
        out: Any,
        executable: Executable,
        operands: Sequence[Operand],
        spans: Sequence[int],
        allocators: Sequence[Callable[[], Any]],
        stream: Callable[[], int],
        wait_first: bool,
    ) -> None: ...
