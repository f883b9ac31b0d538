"""Offsets that do not fit in 32 bits."""

import pytest
from programs import tool

ROWS, COLUMNS = 33, (1 << 26) + 16

PROGRAM = f"""
!bytes = tensor<{ROWS}x{COLUMNS}xi8>
!sums = tensor<{ROWS}xi64>
#all = affine_map<(r, k) -> (r, k)>
#row = affine_map<(r, k) -> (r)>
func.func @f(%x: !bytes) -> !sums {{
  %zero = arith.constant dense<0> : !sums
  %sums = linalg.generic {{indexing_maps = [#all, #row],
                          iterator_types = ["parallel", "reduction"]}}
      ins(%x : !bytes) outs(%zero : !sums) {{
  ^bb0(%byte: i8, %sum: i64):
    %wide = arith.extsi %byte : i8 to i64
    %next = arith.addi %sum, %wide : i64
    linalg.yield %next : i64
  }} -> !sums
  return %sums : !sums
}}"""


def test_reads_past_two_to_the_31_elements(device, device_flags, tmp_path):
    if device == "sim":
        pytest.skip("needs a GPU: the simulator would take minutes")
    (tmp_path / "large.mlir").write_text(PROGRAM)
    assert "check passed" in tool("warpfold-run", tmp_path / "large.mlir", *device_flags, "--check")
