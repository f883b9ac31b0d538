"""`warpfold.compile`: arguments, results, errors and inspection."""

from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import warpfold

MATVEC = """
func.func @f(%w: tensor<?x?xf32>, %x: tensor<?xf32>, %start: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %w, %c0 : tensor<?x?xf32>
  %y = tensor.splat %start[%rows] : tensor<?xf32>
  %r = linalg.matvec ins(%w, %x : tensor<?x?xf32>, tensor<?xf32>)
                     outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}"""

IN_PLACE = """
func.func @f(%x: memref<4x6xi32>, %sums: memref<4xi32>) {
  linalg.reduce { arith.addi } ins(%x : memref<4x6xi32>) outs(%sums : memref<4xi32>)
      dimensions = [1]
  return
}"""

NIBBLES = """
func.func @f(%x: tensor<2x4xi4>) -> (tensor<2x4xbf16>, tensor<2x4xi1>) {
  %zero = arith.constant dense<0> : tensor<2x4xi4>
  %y = arith.sitofp %x : tensor<2x4xi4> to tensor<2x4xbf16>
  %negative = arith.cmpi slt, %x, %zero : tensor<2x4xi4>
  return %y, %negative : tensor<2x4xbf16>, tensor<2x4xi1>
}"""

SIZED = """
func.func @f(%x: tensor<8xf32>, %n: index) -> tensor<?xf32> {
  %y = tensor.extract_slice %x[0] [%n] [1] : tensor<8xf32> to tensor<?xf32>
  return %y : tensor<?xf32>
}"""


@pytest.fixture
def matvec():
    return warpfold.compile(MATVEC)


def whole(*shape, device="cpu"):
    return torch.randint(-9, 10, shape, device=device).float()


def test_warm_calls_follow_new_data_sizes_and_scalars(matvec, device, monkeypatch):
    cold, calls = warpfold.Function._call_cold, []
    monkeypatch.setattr(warpfold.Function, "_call_cold", lambda *a: calls.append(1) or cold(*a))
    for start, (rows, columns) in enumerate([(5, 70), (5, 70), (9, 33), (0, 4), (5, 70), (9, 33)]):
        w, x = whole(rows, columns, device=device), whole(columns, device=device)
        assert torch.equal(matvec(w, x, float(start)), w @ x + start)
    assert len(calls) == 3


def test_result_sizes_follow_a_scalar(device):
    head, x = warpfold.compile(SIZED), whole(8, device=device)
    for count in (3, 3, 7, 0):
        assert torch.equal(head(x, count), x[:count])
    with pytest.raises(ValueError):
        head(x, 9)


@pytest.mark.parametrize("view", ["transposed", "sliced", "unaligned", "broadcast"])
def test_views(matvec, device, view):
    for _ in range(2):
        w = whole(40, 40, device=device)
        w = {
            "transposed": w.T,
            "sliced": w[::3, 4:36:2],
            "unaligned": w.flatten()[1:801].view(20, 40),
            "broadcast": w[:1].expand(7, 40),
        }[view]
        x = whole(w.shape[1], device=device)
        assert torch.equal(matvec(w, x, 0.0), w @ x)


def test_numpy_views(matvec):
    w, x = whole(12, 30).numpy(), whole(30).numpy()
    w.flags.writeable = False
    for view in (w, w[::-1], np.asfortranarray(w), w[2::3]):
        assert_array_equal(matvec(view, x[::-1], np.float32(1)), view @ x[::-1] + 1)


def test_out(matvec, device):
    x, out = whole(16, device=device), torch.empty(17, device=device)[1:]
    for _ in range(2):
        w = whole(16, 16, device=device)
        assert matvec(w, x, 0.0, out=out) is out
        assert torch.equal(out, w @ x)
    matvec(w, x, 0.0, out=torch.empty_like(x))
    with pytest.raises(ValueError, match="out overlaps argument 1"):
        matvec(w, x, 0.0, out=x)


def test_memrefs_are_written_in_place(device):
    add_rows = warpfold.compile(IN_PLACE)
    x, sums = whole(4, 6, device=device).int(), torch.zeros(8, dtype=torch.int32, device=device)
    for _ in range(2):
        assert add_rows(x, sums[::2]) is None
    assert torch.equal(sums[::2], 2 * x.sum(1)) and not sums[1::2].any()


def test_numpy_memrefs_are_written_in_place():
    x, sums = np.arange(24, dtype=np.int32).reshape(4, 6), np.ones(4, np.int32)
    warpfold.compile(IN_PLACE)(x, sums[::-1])
    assert_array_equal(sums[::-1], x.sum(1) + 1)
    sums.flags.writeable = False
    with pytest.raises(ValueError, match="argument 1 is written in place"):
        warpfold.compile(IN_PLACE)(x, sums)


def test_sub_byte_elements_are_packed():
    values, signs = warpfold.compile(NIBBLES)(np.array([[0x21, 0xF8], [0x70, 0x0E]], np.uint8))
    assert values.dtype == ml_dtypes.bfloat16
    assert values.tolist() == [[1, 2, -8, -1], [0, 7, -2, 0]]
    assert signs.tolist() == [0b0100_1100]


def test_errors_name_the_argument(matvec):
    w, x = whole(3, 4), whole(4)
    for error, message, arguments, out in [
        (TypeError, "expected 3 arguments, got 2", (w, x), None),
        (TypeError, r"argument 1 is 4xf64, but must be \?xf32", (w, x.double(), 0), None),
        (ValueError, r"argument 0 is 4xf32, but must be \?x\?xf32", (x, x, 0), None),
        (ValueError, "3x4xf32, 3xf32", (w, x[:3], 0), None),
        (TypeError, "argument 1 is a list", (w, [1], 0), None),
        (TypeError, "argument 1 is an array of numpy", (w, x.numpy(), 0), None),
        (TypeError, "argument 1 has the element type complex64", (w, x.cfloat(), 0), None),
        (ValueError, "argument 1 is not a dense tensor", (w, x.to("meta"), 0), None),
        (TypeError, "argument 2 is a str", (w, x, "0"), None),
        (ValueError, "out is 4xf32, but must be 3xf32", (w, x, 0), whole(4)),
        (ValueError, "out must be writable and contiguous", (w, x, 0), whole(6)[::2]),
    ]:
        with pytest.raises(error, match=message):
            matvec(*arguments, out=out)


def test_errors_in_the_source_and_the_options():
    with pytest.raises(warpfold.CompileError, match="<source>:2:"):
        warpfold.compile("\nfunc.func @f(%x: tensor<f33>)")
    for option in ("strategy", "target", "device", "function"):
        with pytest.raises(warpfold.Error, match="nonesuch"):
            warpfold.compile(IN_PLACE, **{option: "nonesuch"})


def test_inspection():
    compiled = warpfold.compile(IN_PLACE, target="gfx942", strategy="warp-reduction")
    (kernel,) = compiled.kernels
    assert kernel.threads % 64 == 0 and kernel.registers > 0
    assert kernel.schedule in compiled.explain()
    assert b"gfx942" in compiled.emit("amdgcn")
    assert any("warpfold.kernel" in ir for ir in compiled.stages.values())


def test_threads_share_a_function(matvec, device):
    cases = [(whole(3 + n % 4, 50, device=device), whole(50, device=device)) for n in range(24)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda case: matvec(*case, 0.0), cases))
    assert all(torch.equal(y, w @ x) for y, (w, x) in zip(results, cases, strict=True))
