"""Element types. They go by MLIR's names, plus `bool` and the unsigned `u8` to `u64`."""

import re

# The name that numpy, PyTorch, CuPy and JAX all give each type.
LIBRARY_NAMES = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    **{
        f"f8{form}": f"float8_{form.lower()}"
        for form in ("E4M3FN", "E5M2", "E4M3FNUZ", "E5M2FNUZ", "E8M0FNU", "E4M3", "E3M4")
    },
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz",
}
FROM_LIBRARY_NAME = {name: dtype for dtype, name in LIBRARY_NAMES.items()}


def is_float(dtype: str) -> bool:
    return dtype.startswith(("f", "bf"))


def is_unsigned(dtype: str) -> bool:
    return dtype.startswith(("u", "bool"))


def bits(dtype: str) -> int:
    """The width in memory."""
    return 8 if dtype == "bool" else 64 if dtype == "index" else int(re.findall(r"\d+", dtype)[0])


def stored(dtype: str) -> str:
    """The MLIR type of an element in memory."""
    return f"i{bits(dtype)}" if is_unsigned(dtype) else dtype


def widened(dtype: str) -> str:
    """The type that arithmetic on `dtype` is done in."""
    return "f32" if is_float(dtype) and bits(dtype) < 32 else dtype
