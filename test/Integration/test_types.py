"""Each combiner in each type, against numpy as well as the reference."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

INTEGERS = {"i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
ROWS, COLUMNS = 5, 1500


def reductions(element, ops):
    """A function that folds one argument onto another with each op."""
    matrix, vector = f"tensor<{ROWS}x{COLUMNS}x{element}>", f"tensor<{ROWS}x{element}>"
    lines = [
        f"""%{op} = linalg.reduce ins(%x : {matrix}) outs(%start : {vector}) dimensions = [1]
          (%v: {element}, %acc: {element}) {{
            %next = arith.{op} %acc, %v : {element}
            linalg.yield %next : {element}
          }}"""
        for op in ops
    ]
    types = ", ".join([vector] * len(ops))
    lines.append(f"return {', '.join('%' + op for op in ops)} : {types}")
    body = "\n".join(lines)
    return f"func.func @f(%x: {matrix}, %start: {vector}) -> ({types}) {{\n{body}\n}}"


def compare(run, element, x, folds):
    """Column 0 of `x` is the initial value."""
    results = run(reductions(element, folds), x[:, 1:], x[:, 0], outputs=len(folds))
    for (op, fold), got in zip(folds.items(), results, strict=True):
        assert_array_equal(got.view(x.dtype).astype(float), fold(x).astype(float), err_msg=op)


def by(ufunc, view=None):
    return lambda x: ufunc.reduce(x.view(view or x.dtype), 1, view or x.dtype).view(x.dtype)


@pytest.mark.parametrize("element", INTEGERS)
def test_integers(run, whole, element):
    dtype, unsigned = INTEGERS[element], f"uint{element[1:]}"
    x = whole(np.iinfo(dtype).min, np.iinfo(dtype).max - 1, (ROWS, COLUMNS + 1), dtype) | 1
    x[1], x[2] = -1, 0
    x[1:3, -1] = 5
    ufuncs = {"addi": np.add, "subi": np.subtract, "muli": np.multiply, "xori": np.bitwise_xor}
    ufuncs |= {"andi": np.bitwise_and, "ori": np.bitwise_or}
    ufuncs |= {"maxsi": np.maximum, "minsi": np.minimum}
    folds = {op: by(ufunc) for op, ufunc in ufuncs.items()}
    folds |= {"maxui": by(np.maximum, unsigned), "minui": by(np.minimum, unsigned)}
    compare(run, element, x, folds)


def test_booleans(run, whole):
    x = whole(0, 1, (ROWS, COLUMNS + 1), np.bool_)
    x[:2], x[2:4] = True, False
    x[1, -1], x[3, 777] = False, True
    folds = {"andi": by(np.logical_and), "ori": by(np.logical_or), "xori": by(np.logical_xor)}
    compare(run, "i1", x, folds)


@pytest.mark.parametrize("element", FLOATS)
def test_floats(run, whole, element):
    # Signs with a few twos: every sum and product is exact, in any order.
    x = whole(0, 1, (ROWS, COLUMNS + 1), np.float64) * 2 - 1
    x[:, ::400] *= 2
    x[1, 900], x[2, -1], x[3] = np.nan, np.inf, np.nan
    ufuncs = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "maxnumf": np.fmax}
    ufuncs |= {"minnumf": np.fmin, "maximumf": np.maximum, "minimumf": np.minimum}
    folds = {op: lambda _, ufunc=ufunc: ufunc.reduce(x, 1) for op, ufunc in ufuncs.items()}
    compare(run, element, x.astype(FLOATS[element]), folds)


def test_bf16_keeps_subnormals_on_any_host(run):
    """An x86 back end carries a bf16 into a loop as an f32, and narrows it again there."""
    source = """func.func @f(%x: tensor<255xbf16>, %y: bf16) -> tensor<255xbf16> {
      %raised = linalg.map ins(%x : tensor<255xbf16>) outs(%x : tensor<255xbf16>)
        (%v: bf16, %unused: bf16) {
          %keeps = arith.cmpf uge, %v, %y : bf16
          %least = math.absf %y : bf16
          %chosen = arith.select %keeps, %v, %least : bf16
          linalg.yield %chosen : bf16
        }
      return %raised : tensor<255xbf16>
    }"""
    steps = np.arange(1, 256, dtype=np.uint16)
    raised = run(source, steps.view(FLOATS["bf16"]), np.array(100, np.uint16).view(FLOATS["bf16"]))
    assert_array_equal(raised.view(np.uint16), np.maximum(steps, 100))
