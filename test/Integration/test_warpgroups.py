"""Matrix products by warpgroups, and the clusters that share out their results, against numpy."""

import numpy as np
import pytest
from programs import Runner

PROGRAM = """
!x = tensor<{m}x{k}xf16>
!w = tensor<{stored}xf16>
!y = tensor<{m}x{n}xf32>
func.func @f(%x: !x, %w: !w) -> !y {{
  %zeros = arith.constant dense<0.0> : !y
  %y = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> ({order})>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !x, !w) outs(%zeros : !y) -> !y
  return %y : !y
}}"""

AS_ROWS, AS_COLUMNS = (f"matrix = {loops}, warpgroup = 4" for loops in ([1, 0], [0, 1]))
SCHEDULES = [
    f"vector = [1, 1, 8], unroll = [8, 1, 2], warps = [1, 8, 1], {AS_ROWS}, pipeline = 1",
    f"vector = [1, 1, 32], unroll = [1, 2, 1], warps = [1, 4, 2], {AS_ROWS}, pipeline = 3",
    f"vector = [1, 2, 4], unroll = [3, 1, 3], warps = [1, 12, 1], {AS_ROWS}, cluster = 4",
    f"vector = [1, 8, 8], unroll = [1, 2, 2], warps = [4, 1, 2], {AS_COLUMNS}, split = 3",
    f"vector = [1, 1, 16], unroll = [1, 5, 1], warps = [4, 1, 1], {AS_COLUMNS}, cluster = 16",
]


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("order", ["n, k", "k, n"])
@pytest.mark.parametrize(("m", "n", "k"), [(64, 128, 1024), (37, 200, 840)])
def test_products_are_exact(device_flags, target, tmp_path, whole, m, n, k, order, schedule):
    if target not in ("native", "sm_90"):
        pytest.skip(f"{target} has no warpgroups")
    x, w = whole(-4, 4, (m, k), np.float16), whole(-4, 4, (n, k), np.float16)
    stored = w if order == "n, k" else w.T.copy()
    source = PROGRAM.format(m=m, n=n, k=k, order=order, stored="x".join(map(str, stored.shape)))
    run = Runner([*device_flags, f"--schedule=#warpfold.schedule<{schedule}>"], tmp_path)
    np.testing.assert_array_equal(run(source, x, stored, check=False), x.astype(float) @ w.T)
