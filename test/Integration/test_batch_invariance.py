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


def assert_rows_agree(run, source, x, *others, **fields):
    """Takes the last rows, so that each also changes its place in the batch."""
    run.flags.append("--batch-invariant")
    *smaller, largest = (run(source.format(m=m, **fields), x[-m:], *others) for m in ROWS)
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


@pytest.mark.parametrize("length", [333, 9000])
@pytest.mark.parametrize("source", [ROW_SUM, SOFTMAX], ids=["sum", "softmax"])
def test_rows(run, source, length):
    assert_rows_agree(run, source, noise((ROWS[-1], length), np.float32), k=length)
