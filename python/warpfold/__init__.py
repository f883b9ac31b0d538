"""A compiler for GPU reductions and matrix-vector products. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["CompileError", "Error", "Function", "__version__", "compile", "ops"]

if TYPE_CHECKING:
    from warpfold import ops
    from warpfold._core import CompileError, Error, __version__
    from warpfold.function import Function, compile
else:

    def __getattr__(name: str) -> object:
        """Loads the compiler on first use, so that the scripts start without it."""
        if name not in __all__:
            raise AttributeError(f"module 'warpfold' has no attribute {name!r}")
        if name == "ops":
            return import_module("warpfold.ops")
        home = "warpfold.function" if name in ("Function", "compile") else "warpfold._core"
        return globals().setdefault(name, getattr(import_module(home), name))
