"""Scalar code inside a linalg body, written with Python's operators."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Union

from warpfold import dtypes

Number = bool | int | float
Operand = Union["Scalar", Number]


class Code:
    """Lines of MLIR, with a supply of names."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.indent = "  "
        self._names = 0

    def fresh(self) -> str:
        self._names += 1
        return f"%{self._names}"

    def add(self, line: str) -> None:
        self.lines.append(self.indent + line)

    def define(self, op: str) -> str:
        name = self.fresh()
        self.add(f"{name} = {op}")
        return name

    def constant(self, value: Number, dtype: str) -> "Scalar":
        if dtype == "bool":
            return Scalar(self, self.define(f"arith.constant {str(bool(value)).lower()}"), dtype)
        if dtype in ("f32", "f64"):
            if dtype == "f32" and abs(value) >= 2.0**128 - 2.0**103:
                value *= float("inf")
            digits = "0x" + struct.pack(">f" if dtype == "f32" else ">d", value).hex().upper()
        elif dtypes.is_float(dtype):
            return self.constant(value, "f32").to(dtype)
        else:
            half = 1 << dtypes.bits(dtype) - 1
            digits = str((int(value) + half) % (2 * half) - half)
        return Scalar(self, self.define(f"arith.constant {digits} : {dtypes.stored(dtype)}"), dtype)


def _operator(
    real: str, signed: str, unsigned: str = "", swap: bool = False
) -> Callable[["Scalar", Operand], "Scalar"]:
    def apply(self: "Scalar", other: Operand) -> "Scalar":
        op = "arith." + self.choose(real, signed, unsigned or signed)
        return self.lift(other).apply(op, self) if swap else self.apply(op, other)

    return apply


def _comparison(real: str, signed: str, unsigned: str) -> Callable[["Scalar", Operand], "Scalar"]:
    return lambda self, other: self.compare(self.choose(real, signed, unsigned), other)


@dataclass(frozen=True, eq=False)
class Scalar:
    """A `bool` is an `i1` here, though it takes a byte in memory."""

    code: Code
    name: str
    dtype: str

    @property
    def type(self) -> str:
        return "i1" if self.dtype == "bool" else dtypes.stored(self.dtype)

    @property
    def is_float(self) -> bool:
        return dtypes.is_float(self.dtype)

    def choose(self, real: str, signed: str, unsigned: str) -> str:
        return real if self.is_float else unsigned if dtypes.is_unsigned(self.dtype) else signed

    def lift(self, other: Operand) -> "Scalar":
        """`other` in the type of this value."""
        if isinstance(other, Scalar):
            return other.to(self.dtype)
        return self.code.constant(other, self.dtype)

    def apply(self, op: str, *others: Operand) -> "Scalar":
        """An op whose operands and result all have this value's type."""
        names = ", ".join([self.name, *(self.lift(other).name for other in others)])
        return Scalar(self.code, self.code.define(f"{op} {names} : {self.type}"), self.dtype)

    def compare(self, predicate: str, other: Operand) -> "Scalar":
        op = f"arith.cmp{'f' if self.is_float else 'i'} {predicate},"
        return Scalar(self.code, self.apply(op, other).name, "bool")

    def cast(self, op: str, dtype: str) -> "Scalar":
        target = Scalar(self.code, self.name, dtype)
        if target.type == self.type:
            return target
        name = self.code.define(f"arith.{op} {self.name} : {self.type} to {target.type}")
        return Scalar(self.code, name, dtype)

    def to(self, dtype: str) -> "Scalar":
        if dtype == self.dtype:
            return self
        if "index" in (dtype, self.dtype):
            if self.dtype == "index":
                return self.cast("index_cast", "i64").to(dtype)
            return self.cast(self.choose("", "index_cast", "index_castui"), "index")
        if dtype == "bool":
            return self.to(dtypes.widened(self.dtype)).not_equal(0)
        grows = self.dtype == "bool" or dtypes.bits(dtype) > dtypes.bits(self.dtype)
        if not self.is_float:
            if dtypes.is_float(dtype):
                return self.cast(self.choose("", "sitofp", "uitofp"), dtype)
            return self.cast(self.choose("", "extsi", "extui") if grows else "trunci", dtype)
        if not dtypes.is_float(dtype):
            # Through a wide integer, so that a value out of range wraps as it does in C.
            return self.cast("fptosi", "i64" if dtypes.bits(dtype) >= 32 else "i32").to(dtype)
        if dtypes.bits(dtype) == dtypes.bits(self.dtype):
            return self.to("f32").to(dtype)
        return self.cast("extf" if grows else "truncf", dtype)

    def select(self, yes: Operand, no: Operand) -> "Scalar":
        """`yes` if this value is true, else `no`. At least one of them is a `Scalar`."""
        model = yes if isinstance(yes, Scalar) else no
        assert isinstance(model, Scalar)
        return model.lift(yes).apply(f"arith.select {self.name},", no)

    def __neg__(self) -> "Scalar":
        return self.apply("arith.negf") if self.is_float else 0 - self

    def __invert__(self) -> "Scalar":
        return self ^ -1

    def __abs__(self) -> "Scalar":
        if dtypes.is_unsigned(self.dtype):
            return self
        return self.apply("math.absf" if self.is_float else "math.absi")

    __add__ = __radd__ = _operator("addf", "addi")
    __mul__ = __rmul__ = _operator("mulf", "muli")
    __sub__, __rsub__ = _operator("subf", "subi"), _operator("subf", "subi", swap=True)
    __truediv__ = _operator("divf", "divsi", "divui")
    __rtruediv__ = _operator("divf", "divsi", "divui", swap=True)
    __and__, __or__, __xor__ = _operator("", "andi"), _operator("", "ori"), _operator("", "xori")
    maximum = _operator("maximumf", "maxsi", "maxui")
    minimum = _operator("minimumf", "minsi", "minui")
    __lt__, __le__ = _comparison("olt", "slt", "ult"), _comparison("ole", "sle", "ule")
    __gt__, __ge__ = _comparison("ogt", "sgt", "ugt"), _comparison("oge", "sge", "uge")
    equal, not_equal = _comparison("oeq", "eq", "eq"), _comparison("une", "ne", "ne")
