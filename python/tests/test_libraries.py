"""Streams, CUDA graphs, CuPy and JAX."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from warpfold import ops


def whole(*shape):
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(np.float32)


def test_torch_calls_use_the_current_stream(cuda):
    x = torch.zeros(2, 1 << 20, device=cuda)
    ops.sum(x, 1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.fill_(1)
        assert ops.sum(x, 1).tolist() == [1 << 20] * 2


def test_two_streams_split_rows_at_once(cuda):
    inputs = [torch.full((1 << 22,), value, device=cuda) for value in (1.0, 2.0)]
    streams, sums = [torch.cuda.Stream() for _ in inputs], []
    torch.cuda.synchronize()
    for _ in range(200):
        for x, stream in zip(inputs, streams, strict=True):
            with torch.cuda.stream(stream):
                sums.append(ops.sum(x))
    torch.cuda.synchronize()
    assert torch.stack(sums).tolist() == [1 << 22, 2 << 22] * 200


@pytest.mark.parametrize("is_warm", [True, False])
def test_torch_graph_capture(cuda, is_warm):
    size = 512 + is_warm
    x, w = torch.zeros(4, size, device=cuda), torch.tensor(whole(4096, size), device=cuda)

    def chain():
        y = ops.linear(x, w, constant_weight=True)
        return y, ops.sum(y)

    if is_warm:
        chain()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y, total = chain()
    for _ in range(20):
        x.random_(-2, 3)
        graph.replay()
        assert torch.equal(y, (x.double() @ w.double().T).float()) and total == y.sum()


def test_arrays_on_two_devices_are_refused(cuda):
    with pytest.raises(ValueError, match="w is on cpu, but the first array is on cuda:0"):
        ops.linear(torch.ones(2, 4, device=cuda), torch.ones(3, 4))


def test_host_arrays_are_staged_to_a_gpu(cuda, monkeypatch):
    monkeypatch.setenv("WARPFOLD_DEVICE", "auto")
    x, w = whole(3, 77), whole(41, 154)[:, ::2]
    assert_array_equal(ops.linear(x, w), x @ w.T)
    assert_array_equal(ops.linear(torch.tensor(x), torch.tensor(w)), x @ w.T)


def test_cupy(cuda):
    cupy = pytest.importorskip("cupy")
    x, w = whole(3, 200), whole(50, 201)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        on_gpu, view = cupy.asarray(x), cupy.asarray(w)[:, 1:]
        out = ops.linear(on_gpu, view)
        for _ in range(2):
            assert_array_equal(ops.linear(on_gpu, view).get(), x @ w[:, 1:].T)
        assert_array_equal(ops.sum(on_gpu[:, ::-1], 1).get(), x.sum(1))
        stream.begin_capture()
        for _ in range(2):
            ops.linear(on_gpu, view, out=out)
        graph = stream.end_capture()
        on_gpu *= 2
        graph.launch(stream)
        assert_array_equal(out.get(), 2 * x @ w[:, 1:].T)


def test_jax(device, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    place = jax.devices()[0] if device == "cuda" else jax.devices("cpu")[0]
    x, w = whole(3, 200), whole(50, 200)
    results = [ops.linear(jax.device_put(x * n, place), jax.device_put(w, place)) for n in (1, 2)]
    assert results[0].devices() == {place}
    assert_array_equal(results, [x @ w.T, 2 * x @ w.T])
    assert_array_equal(ops.argmax(results[0], 1), (x @ w.T).argmax(1))
    with pytest.raises(ValueError, match="x is traced"):
        jax.jit(ops.sum)(results[0])
