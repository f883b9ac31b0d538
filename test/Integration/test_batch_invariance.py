"""With --batch-invariant, a row has the same bits whatever the number of rows beside it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

ROWS = [1, 4, 13, 40]
TYPES = {"f16": np.float16, "f32": np.float32}

# Sums are kept in f32, since rounding them to f16 would hide most changes of order.
MATVEC = """
func.func @f(%x: tensor<{m}x{k}x{type}>, %w: tensor<{weights}x{type}>) -> tensor<{m}x{n}xf32> {{
  %zero = arith.constant dense<0.0> : tensor<{m}x{n}xf32>
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> ({order})>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<{m}x{k}x{type}>, tensor<{weights}x{type}>)
      outs(%zero : tensor<{m}x{n}xf32>) -> tensor<{m}x{n}xf32>
  return %y : tensor<{m}x{n}xf32>
}}"""

# At one row, the work on the weights has the same loops as the matvec.
WEIGHTS_TOO = """
func.func @f(%x: tensor<{m}x{k}xf16>, %w: tensor<24x{k}xf16>)
    -> (tensor<{m}x24xf32>, tensor<24xf32>) {{
  %zero = arith.constant dense<0.0> : tensor<{m}x24xf32>
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<{m}x{k}xf16>, tensor<24x{k}xf16>)
      outs(%zero : tensor<{m}x24xf32>) -> tensor<{m}x24xf32>
  %wide = arith.extf %w : tensor<24x{k}xf16> to tensor<24x{k}xf32>
  %start = arith.constant dense<0.0> : tensor<24xf32>
  %sums = linalg.reduce {{ arith.addf }} ins(%wide : tensor<24x{k}xf32>)
      outs(%start : tensor<24xf32>) dimensions = [1]
  return %y, %sums : tensor<{m}x24xf32>, tensor<24xf32>
}}"""

# Sums of products that the matrix unit cannot take as a plain matvec: of a row that is also
# stored, and with weights that touch only one factor.
SQUARES = """
func.func @f(%x: tensor<{m}x{k}xf16>, %w: tensor<24x{k}xf16>)
    -> (tensor<{m}xf32>, tensor<{m}x{k}xf16>) {{
  %twice = arith.addf %x, %x : tensor<{m}x{k}xf16>
  %zero = arith.constant dense<0.0> : tensor<{m}xf32>
  %y = linalg.contract indexing_maps = [affine_map<(m, k) -> (m, k)>,
      affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m)>]
      ins(%twice, %twice : tensor<{m}x{k}xf16>, tensor<{m}x{k}xf16>)
      outs(%zero : tensor<{m}xf32>) -> tensor<{m}xf32>
  return %y, %twice : tensor<{m}xf32>, tensor<{m}x{k}xf16>
}}"""
SHIFTED = """
func.func @f(%x: tensor<{m}x{k}xf16>, %w: tensor<24x{k}xf16>)
    -> tensor<{m}x24xf32> {{
  %zero = arith.constant dense<0.0> : tensor<{m}x24xf32>
  %y = linalg.generic {{indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}}
      ins(%x, %w : tensor<{m}x{k}xf16>, tensor<24x{k}xf16>) outs(%zero : tensor<{m}x24xf32>) {{
  ^bb0(%a: f16, %b: f16, %sum: f32):
    %shifted = arith.addf %a, %b : f16
    %left = arith.extf %shifted : f16 to f32
    %right = arith.extf %a : f16 to f32
    %product = arith.mulf %left, %right : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }} -> tensor<{m}x24xf32>
  return %y : tensor<{m}x24xf32>
}}"""

ROW_SUM = """
func.func @f(%x: tensor<{m}x{k}xf32>) -> tensor<{m}xf32> {{
  %zero = arith.constant dense<0.0> : tensor<{m}xf32>
  %y = linalg.reduce {{ arith.addf }} ins(%x : tensor<{m}x{k}xf32>)
      outs(%zero : tensor<{m}xf32>) dimensions = [1]
  return %y : tensor<{m}xf32>
}}"""

SOFTMAX = """
func.func @f(%x: tensor<{m}x{k}xf32>) -> tensor<{m}x{k}xf32> {{
  %empty = tensor.empty() : tensor<{m}x{k}xf32>
  %y = linalg.softmax dimension(1) ins(%x : tensor<{m}x{k}xf32>)
      outs(%empty : tensor<{m}x{k}xf32>) -> tensor<{m}x{k}xf32>
  return %y : tensor<{m}x{k}xf32>
}}"""


def noise(shape, dtype):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def assert_rows_agree(run, source, x, *others, outputs=1, **fields):
    """Takes the last rows, so that each also changes its place in the batch."""
    run.flags.append("--batch-invariant")
    results = (run(source.format(m=m, **fields), x[-m:], *others, outputs=outputs) for m in ROWS)
    *smaller, largest = (y if outputs == 1 else y[0] for y in results)
    for rows in smaller:
        assert_array_equal(rows.view(np.uint32), largest[-len(rows) :].view(np.uint32))


@pytest.mark.parametrize("type", TYPES)
@pytest.mark.parametrize("order", ["nk", "kn"])
def test_matvec(run, order, type):
    # With so few columns, the activations outgrow the weights as the batch grows.
    sizes = {"n": 24, "k": 1536}
    w = noise([sizes[loop] for loop in order], TYPES[type])
    x = noise((ROWS[-1], sizes["k"]), TYPES[type])
    weights = "x".join(map(str, w.shape))
    assert_rows_agree(
        run, MATVEC, x, w, **sizes, type=type, order=", ".join(order), weights=weights
    )


@pytest.mark.parametrize(
    ("source", "outputs"),
    [(WEIGHTS_TOO, 2), (SQUARES, 2), (SHIFTED, 1)],
    ids=["weights_too", "squares", "shifted"],
)
def test_other_sums_of_products(run, source, outputs):
    x, w = (noise((rows, 1536), np.float16) for rows in (ROWS[-1], 24))
    assert_rows_agree(run, source, x, w, outputs=outputs, k=1536)


@pytest.mark.parametrize("length", [333, 9000])
@pytest.mark.parametrize("source", [ROW_SUM, SOFTMAX], ids=["sum", "softmax"])
def test_rows(run, source, length):
    assert_rows_agree(run, source, noise((ROWS[-1], length), np.float32), k=length)
