"""Rows of odd length, which are swept in whole vectors from the aligned address before each."""

import numpy as np
import pytest
from programs import Runner

PROGRAM = """
!x = tensor<{rows}x{length}xf16>
!each = tensor<{rows}xf16>
#all = affine_map<(r, k) -> (r, k)>
#row = affine_map<(r, k) -> (r)>
func.func @f(%x: !x) -> (!each, !x) {{
  %lowest = arith.constant dense<0xFC00> : !each
  %tops = linalg.reduce {{ arith.maximumf }} ins(%x : !x) outs(%lowest : !each) dimensions = [1]
  %y = linalg.generic {{indexing_maps = [#all, #row, #all],
                       iterator_types = ["parallel", "parallel"]}}
      ins(%x, %tops : !x, !each) outs(%x : !x) {{
  ^bb0(%value: f16, %top: f16, %unused: f16):
    %below = arith.subf %value, %top : f16
    linalg.yield %below : f16
  }} -> !x
  return %tops, %y : !each, !x
}}"""

SCHEDULES = [
    "vector = [1, 8], lanes = [1, 32], unroll = [1, 3], warps = [1, 2]",
    "vector = [1, 8], lanes = [1, 32], unroll = [8, 1]",
    "vector = [1, 4], lanes = [4, 8], unroll = [1, 5], pipeline = 1",
    "vector = [1, 2], lanes = [16, 2], unroll = [2, 2], warps = [1, 3]",
]


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize(("rows", "length"), [(8, 3), (24, 49), (8, 255), (8, 257), (4, 1534)])
def test_no_row_sees_its_neighbours(device_flags, tmp_path, whole, rows, length, schedule):
    """Each row's largest value is at one of its ends, and is larger than a neighbouring row's."""
    x = whole(-50, 50, (rows, length), np.float16)
    x[0::2, 0], x[1::2, -1] = 100 + np.arange(0, rows, 2), 200 - np.arange(0, rows, 2)
    run = Runner([*device_flags, f"--schedule=#warpfold.schedule<{schedule}>"], tmp_path)
    tops, y = run(PROGRAM.format(rows=rows, length=length), x, outputs=2, check=False)
    np.testing.assert_array_equal(tops, x.max(1))
    np.testing.assert_array_equal(y, x - x.max(1, keepdims=True))
