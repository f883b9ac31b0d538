"""Rows that an index picks at each step of a reduction, as in an embedding bag."""

import numpy as np
import pytest
from programs import Runner

BAGS = """
func.func @f(%table: tensor<40x{width}xf32>, %picks: tensor<5x{count}xi32>)
    -> tensor<5x{width}xf32> {{
  %zero = arith.constant dense<0.0> : tensor<5x{width}xf32>
  %sums = linalg.generic {{indexing_maps = [affine_map<(b, n, k) -> (b, k)>,
      affine_map<(b, n, k) -> (b, n)>], iterator_types = ["parallel", "parallel", "reduction"]}}
      ins(%picks : tensor<5x{count}xi32>) outs(%zero : tensor<5x{width}xf32>) {{
  ^bb0(%pick: i32, %sum: f32):
    %row = arith.index_cast %pick : i32 to index
    %n = linalg.index 1 : index
    %value = tensor.extract %table[%row, %n] : tensor<40x{width}xf32>
    %next = arith.addf %sum, %value : f32
    linalg.yield %next : f32
  }} -> tensor<5x{width}xf32>
  return %sums : tensor<5x{width}xf32>
}}"""

SCHEDULES = {
    "default": None,
    "unrolled": "vector = [1, 4, 1], lanes = [1, 8, 4], unroll = [2, 1, 3]",
    "pipelined": "vector = [1, 4, 2], lanes = [1, 32, 1], pipeline = 1",
    "split": "vector = [1, 2, 1], lanes = [1, 16, 2], split = 3",
}


@pytest.mark.parametrize("schedule", SCHEDULES.values(), ids=SCHEDULES)
@pytest.mark.parametrize(("width", "count"), [(128, 64), (100, 37), (33, 50)])
def test_embedding_bag(device_flags, tmp_path, whole, width, count, schedule):
    """An index out of range takes the nearest row."""
    table, picks = whole(-99, 99, (40, width), np.float32), whole(-3, 42, (5, count), np.int32)
    flags = [f"--schedule=#warpfold.schedule<{schedule}>"] if schedule else []
    run = Runner([*device_flags, *flags], tmp_path)
    sums = run(BAGS.format(width=width, count=count), table, picks, check=False)
    np.testing.assert_array_equal(sums, table[picks.clip(0, 39)].sum(1))
