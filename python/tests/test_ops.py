"""`warpfold.ops` against PyTorch and numpy."""

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose, assert_array_equal
from torch.testing import assert_close

from warpfold import ops


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "max", "min", "argmax", "argmin"])
def test_reductions_match_numpy(name):
    x = np.random.default_rng(0).integers(1, 4, (3, 5, 4))
    several = (0, 2) if "arg" not in name else 0
    for dtype, axis, keep in [("f4", None, True), ("u1", -1, False), ("?", several, True)]:
        data = (x > 1 if dtype == "?" else x * 60 if dtype == "u1" else x / 2).astype(dtype)
        got, wanted = (getattr(module, name)(data, axis, keepdims=keep) for module in (ops, np))
        assert got.shape == wanted.shape
        assert_allclose(got, wanted, rtol=1e-6)


def test_nan_wins(device):
    x = torch.randn(3, 700, device=device)
    x[1, [300, 500]] = torch.nan
    x[2] = -torch.inf
    assert_close(ops.argmax(x, 1), x.argmax(1))
    assert_close(ops.argmin(x, 1), x.argmin(1))
    assert_close(ops.max(x, 1), x.amax(1), equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_softmax_and_norms(device, dtype):
    x, (weight, bias) = (
        torch.randn(2, 3, 300).to(device, dtype),
        torch.randn(2, 300).to(device, dtype),
    )
    assert_close(ops.softmax(x, 1), x.softmax(1))
    assert_close(ops.log_softmax(x), x.float().log_softmax(-1).to(dtype))
    assert_close(ops.rms_norm(x, weight), F.rms_norm(x, [300], weight, 1e-6))
    assert_close(ops.layer_norm(x, weight, bias), F.layer_norm(x, [300], weight, bias))
    assert_close(ops.layer_norm(x, bias=bias), F.layer_norm(x, [300], torch.ones_like(bias), bias))


@pytest.mark.parametrize("rows", [(), (4,), (2, 9)])
def test_linear(device, rows):
    x, w, bias = (torch.randn(s).to(device, torch.half) for s in [(*rows, 256), (70, 256), (70,)])
    wanted = F.linear(x.double(), w.double(), bias.double()).half()
    assert_close(ops.linear(x, w, bias, constant_weight=True), wanted)
    assert_close(ops.linear(x, w.T.contiguous().T, bias), wanted)


def test_linear_on_bytes_and_numpy_bfloat16():
    x, w = np.random.default_rng(0).integers(-128, 128, (2, 5, 64))
    assert_array_equal(ops.linear(x.astype(np.int8), w.astype(np.int8)), x @ w.T)
    got = ops.linear(x.astype(ml_dtypes.bfloat16), w.astype(ml_dtypes.bfloat16))
    assert_array_equal(got, (x @ w.T).astype(ml_dtypes.bfloat16))


def test_empty_arrays():
    assert ops.sum(np.ones((3, 0), np.float32), 1).tolist() == [0, 0, 0]
    assert ops.softmax(np.ones((0, 3), np.float32)).shape == (0, 3)


# The largest error, as a share of the largest weight in a group.
@pytest.mark.parametrize(
    ("format", "error"),
    [("int4", 1 / 14), ("int8", 1 / 254), ("fp8", 1 / 28), ("nf4", 0.153), ("mxfp4", 1 / 4)],
)
def test_quantized_formats(device, format, error):
    w = (torch.randn(24, 256) * torch.logspace(-1, 1, 24)[:, None]).to(device, torch.half)
    w[3] = 0
    packed = ops.quantize(w, format)
    restored = ops.dequantize(packed)
    groups = packed.scales.shape[1]
    worst, largest = (t.float().view(24, groups, -1).abs().amax(2) for t in (restored - w, w))
    assert (worst <= largest * (error + 2e-3)).all()

    x = torch.randn(3, 256).to(device, torch.half)
    got, wanted = ops.linear(x, packed).double(), x.double() @ restored.double().T
    assert ((got - wanted).abs() <= 5e-3 * wanted.abs().amax(0) + 0.01 * largest.amax(1)).all()


def test_int4_codes_are_signed_and_low_first():
    packed = ops.quantize(np.array([[2, -14, 14, -2]], np.float32), "int4", group_size=4)
    assert packed.codes.tolist() == [[[0x91, 0xF7]]] and packed.scales.tolist() == [[2]]


def test_nf4_has_the_published_levels():
    codes = np.array([[[0x10, 0x76, 0xF8]]], np.uint8)
    weight = ops.QuantizedWeight("nf4", codes, np.ones((1, 1), np.float32), "f32")
    assert_allclose(ops.dequantize(weight)[0], [-1, -0.6962, -0.0911, 0, 0.0796, 1], atol=1e-4)


def test_repacking_keeps_the_layout_of_version_1(device):
    w, x = torch.randn(48, 256, device=device).half(), torch.randn(3, 256, device=device).half()
    plain = ops.quantize(w, "int4", 64)
    for tiled in (ops.repack(plain), ops.quantize(w, "int4_tiled_v1", 64)):
        assert tiled.format == "int4_tiled_v1"
        assert torch.equal(tiled.codes, plain.codes.view(3, 16, 4, 32).transpose(1, 2))
        assert torch.equal(tiled.scales, plain.scales.view(3, 16, 4).transpose(1, 2))
        assert torch.equal(ops.dequantize(tiled), ops.dequantize(plain))
        torch.testing.assert_close(ops.linear(x, tiled), ops.linear(x, plain), atol=0.02, rtol=2e-3)
    with pytest.raises(ValueError, match="w has 40 rows"):
        ops.repack(ops.quantize(w[:40], "int4"))


def test_errors_name_the_argument():
    x = torch.ones(2, 8)
    for error, message, call in [
        (ValueError, "axis 2", lambda: ops.sum(x, 2)),
        (ValueError, "distinct axes", lambda: ops.sum(x, (1, -1))),
        (ValueError, "no element", lambda: ops.argmax(x[:, :0], 1)),
        (TypeError, "x must hold floats", lambda: ops.softmax(x.int())),
        (ValueError, r"weight has shape \(2,\)", lambda: ops.rms_norm(x, x[:, 0])),
        (ValueError, "rows of w have 2", lambda: ops.linear(x, x.T)),
        (TypeError, "w holds f16", lambda: ops.linear(x, x.half())),
        (ValueError, "unknown format", lambda: ops.quantize(x, "int3")),
        (ValueError, "group_size is 3", lambda: ops.quantize(x, "int4", 3)),
    ]:
        with pytest.raises(error, match=message):
            call()
