"""Argmin and argmax keep the rule for ties and NaN that the program's own ops spell out."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

PROGRAM = """
func.func @f(%x: tensor<12x{size}xf32>) -> (tensor<12xf32>, tensor<12xi32>) {{
  %values = arith.constant dense<{worst}> : tensor<12xf32>
  %places = arith.constant dense<0> : tensor<12xi32>
  %found:2 = linalg.generic {{indexing_maps = [affine_map<(r, k) -> (r, k)>,
      affine_map<(r, k) -> (r)>, affine_map<(r, k) -> (r)>],
      iterator_types = ["parallel", "reduction"]}}
      ins(%x : tensor<12x{size}xf32>) outs(%values, %places : tensor<12xf32>, tensor<12xi32>) {{
  ^bb0(%v: f32, %best: f32, %best_at: i32):
    %k = linalg.index 1 : index
    %at = arith.index_cast %k : index to i32
    {body}
    linalg.yield %next, %next_at : f32, i32
  }} -> (tensor<12xf32>, tensor<12xi32>)
  return %found#0, %found#1 : tensor<12xf32>, tensor<12xi32>
}}"""

BY_COMPARISON = """%wins = arith.cmpf {predicate}, %v, %best : f32
    %next = arith.select %wins, %v, %best : f32
    %next_at = arith.select %wins, %at, %best_at : i32"""

TORCH_MLIR = """%next = arith.{extreme}imumf %v, %best : f32
    %wins = arith.cmpf {predicate}, %v, %best : f32
    %next_at = arith.select %wins, %at, %best_at : i32"""

STABLEHLO = """%beats = arith.cmpf {predicate}, %best, %v : f32
    %is_nan = arith.cmpf une, %best, %best : f32
    %keeps = arith.ori %beats, %is_nan : i1
    %equal = arith.cmpf oeq, %best, %v : f32
    %earlier = arith.cmpi slt, %best_at, %at : i32
    %keeps_tie = arith.andi %equal, %earlier : i1
    %keeps_at = arith.ori %keeps, %keeps_tie : i1
    %next = arith.select %keeps, %best, %v : f32
    %next_at = arith.select %keeps_at, %best_at, %at : i32"""


def first_ignoring_nan(row):
    return np.where(np.isnan(row), -np.inf, row).argmax()


def last_ignoring_nan(row):
    ties = np.flatnonzero(row == row[first_ignoring_nan(row)])
    return ties[-1] if ties.size else 0


def first_before_any_nan(row):
    return first_ignoring_nan(np.where(np.isnan(row).cumsum() > 0, np.nan, row))


# The body, how its comparison ends, and the position that it finds in a row as an argmax.
RULES = {
    "strict": (BY_COMPARISON, "t", first_ignoring_nan),
    "or-equal": (BY_COMPARISON, "e", last_ignoring_nan),
    "torch-mlir": (TORCH_MLIR, "t", first_before_any_nan),
    "stablehlo": (STABLEHLO, "t", np.argmax),
}


@pytest.mark.parametrize(("extreme", "size"), [("max", 20011), ("min", 333)])
@pytest.mark.parametrize("rule", RULES)
def test_ties_and_nan(run, whole, rule, extreme, size):
    x = whole(-30, 30, (12, size), np.float32)
    x[1], x[2], x[3] = 5, -np.inf, np.nan
    x[4, 0] = x[5, -1] = x[6, [size // 3, size // 2]] = x[7, 200] = x[8, 65] = np.nan
    x[7, [100, 300]] = 40, 50
    x[8, 64] = x[9, [31, 32, size - 1]] = np.inf
    x[10] = np.where(np.arange(size) % 2, 0.0, -0.0)

    body, ending, find = RULES[rule]
    is_max = extreme == "max"
    body = body.format(predicate=("og" if is_max else "ol") + ending, extreme=extreme)
    source = PROGRAM.format(size=size, body=body, worst="0xFF800000" if is_max else "0x7F800000")
    _, places = run(source, x if is_max else -x, outputs=2)
    assert_array_equal(places, [find(row) for row in x])
