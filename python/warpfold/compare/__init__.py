"""`warpfold-compare`: judges two sets of Google Benchmark results against their noise.

It uses the standard library alone, and none of the rest of the package.
"""

from .cli import main

__all__ = ["main"]
