"""Scans, selects and sorts in `warpfold.ops` and under the backend, against PyTorch and numpy."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from torch.testing import assert_close

import warpfold.torch
from warpfold import ops

pytestmark = pytest.mark.filterwarnings("error:Warpfold leaves part")


def with_ties(shape, device, dtype=torch.float32):
    x = (torch.randn(shape) * 20).round()
    x.view(-1)[::97] = torch.nan
    return x.to(device, dtype) if dtype.is_floating_point else x.nan_to_num().to(device, dtype)


def test_cumsum_and_cumprod(device):
    x = torch.randn(3, 5000, device=device)
    assert_close(ops.cumsum(x), x.double().cumsum(-1).float(), atol=1e-4, rtol=1e-5)
    assert_close(ops.cumsum(x.bfloat16(), 0), x.bfloat16().float().cumsum(0).bfloat16())
    assert_close(
        ops.cumsum(x[:, ::2] > 0, exclusive=True),
        (x[:, ::2] > 0).cumsum(1) - (x[:, ::2] > 0).long(),
    )
    assert_close(ops.cumprod(1 + x / 100), (1 + x / 100).cumprod(-1), atol=0, rtol=1e-4)


def test_select():
    x = np.arange(6000, dtype=np.uint16).reshape(2, 3000)
    mask = x % 7 < np.array([[2], [5]])
    kept, counts = ops.select(x, mask, fill=9)
    for row, flags, got, count in zip(x, mask, kept, counts, strict=True):
        assert_array_equal(got, [*row[flags], *[9] * (len(row) - count)])
    kept, count = ops.select(x[0], mask[0])
    assert_array_equal(kept[:count], x[0][mask[0]])


def test_select_in_place(device):
    """On a GPU, enough repeats to catch a tile that is overwritten before it has been read."""
    length, repeats = (1 << 22, 10000) if device == "cuda" else (100000, 2)
    original = torch.arange(length, dtype=torch.int32, device=device)
    mask = torch.rand(length, device=device) < 0.999
    wanted, x = original[mask], torch.empty_like(original)
    wrong = torch.zeros((), dtype=torch.bool, device=device)
    for _ in range(repeats):
        count = ops.select_in_place(x.copy_(original), mask)
        wrong |= (count != len(wanted)) | (x[: len(wanted)] != wanted).any()
    assert not wrong
    assert torch.equal(x[len(wanted) :], original[len(wanted) :])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.uint8, torch.bool])
@pytest.mark.parametrize("descending", [False, True])
def test_sort(device, dtype, descending):
    x = with_ties((6000, 2), device, dtype)
    keys, order = x.cpu().sort(dim=0, descending=descending, stable=True)
    assert_close(ops.sort(x, 0, descending=descending).cpu(), keys, equal_nan=True, rtol=0, atol=0)
    assert torch.equal(ops.argsort(x, 0, descending=descending).cpu(), order)
    values = torch.randn(x.shape, device=device, dtype=torch.float64)
    moved = ops.sort_pairs(x, values, 0, descending=descending)[1]
    assert torch.equal(moved.cpu(), values.cpu().gather(0, order))


@pytest.mark.parametrize(("length", "k"), [(100, 0), (100, 100), (8192, 3), (20001, 250)])
@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.int8])
def test_topk_is_the_start_of_a_stable_sort(device, length, k, largest, dtype):
    x = with_ties((2, length), device, dtype)
    x[1, : length - 2] = torch.nan if dtype.is_floating_point else -128
    wanted = x.cpu().sort(descending=largest, stable=True)
    for got, whole in zip(ops.topk(x, k, largest=largest), wanted, strict=True):
        assert_close(got.cpu(), whole[:, :k], equal_nan=True, rtol=0, atol=0)


def test_wrong_arguments_are_named():
    x = np.zeros((2, 5), np.float32)
    with pytest.raises(ValueError, match=r"mask has shape \(5,\)"):
        ops.select(x, x[0] > 0)
    with pytest.raises(ValueError, match=r"values has shape \(5, 2\)"):
        ops.sort_pairs(x, x.T)
    with pytest.raises(ValueError, match="k is 6"):
        ops.topk(x, 6)
    with pytest.raises(TypeError, match="x holds f8E5M2"):
        ops.sort(torch.zeros(3, dtype=torch.float8_e5m2))


def test_the_backend_takes_them_with_gradients(device):
    def function(x):
        kept, count = warpfold.torch.select(x.detach(), x > 0)
        return (x.cumsum(1).sort(descending=True).values * kept).sum(1) + x.topk(2).values[
            :, 1
        ] * count

    compiled = torch.compile(function, backend="warpfold", fullgraph=True)
    with warpfold.torch.recording() as reports:
        for rows in (3, 5):
            x = torch.randn(rows, 40, device=device, requires_grad=True)
            assert_close(compiled(x), function(x), atol=1e-4, rtol=1e-4)
            assert_close(*(torch.autograd.grad(f(x).sum(), x) for f in (compiled, function)))
    forwards = [report for report in reports if report.name == "forward"]
    assert len(forwards) == 2 and not any(report.left for report in forwards)
