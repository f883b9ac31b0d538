"""`torch.compile(backend="warpfold")`: what it takes, and that nothing else changes."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

import warpfold.torch

pytestmark = pytest.mark.filterwarnings("error:Warpfold leaves part")


@pytest.fixture
def reports():
    with warpfold.torch.recording() as recorded:
        yield recorded


def compiled(function, **options):
    return torch.compile(function, backend="warpfold", fullgraph=True, **options)


def left_ops(report):
    return {op for op, _ in report.left}


def block(device):
    layers = nn.LayerNorm(48), nn.Linear(48, 96), nn.GELU(), nn.Linear(96, 40), nn.LogSoftmax(-1)
    return nn.Sequential(*layers).to(device)


@torch.no_grad()
def test_a_block_is_one_program(device, reports):
    model, x = block(device), torch.randn(2, 2, 48, device=device)
    assert_close(compiled(model)(x), model(x))
    (report,) = reports
    assert len(report.programs) == 1 and not report.left and report.taken["addmm"] == 2


def test_gradients(device, reports):
    model, x = block(device), torch.randn(5, 48, device=device, requires_grad=True)
    inputs = [x, *model.parameters()]
    got, wanted = (torch.autograd.grad(f(x)[:, 3].sum(), inputs) for f in (compiled(model), model))
    assert_close(got, wanted)
    assert [report.name for report in reports] == ["forward", "backward"]
    assert not reports[1].left


def test_weights_may_change_between_calls(device):
    model, x = nn.Linear(256, 64).to(device), torch.randn(2, 256, device=device)
    forward = compiled(model)
    with torch.no_grad():
        for _ in range(20):
            model.weight.normal_(0, 0.05)
            assert_close(forward(x), model(x))


@torch.no_grad()
def test_one_graph_serves_many_batch_sizes(device, reports):
    model = block(device)
    forward = compiled(model, dynamic=True)
    for rows in (3, 5, 16, 3):
        x = torch.randn(rows, 2, 48, device=device)
        assert_close(forward(x), model(x))
    assert len(reports) == 1 and not reports[0].left

    x = torch.randn(40, 2, 48, device=device)
    assert_close(forward(x), model(x))
    assert left_ops(reports[1]) == {"addmm"} and "is not skinny" in str(reports[1])


def test_dynamic_sizes_in_shapes_and_values(device):
    def function(x, y):
        both = torch.cat([x, y])[1:].flatten()
        return both * torch.arange(both.shape[0], device=x.device), (x.T / x.shape[0]).mean(1)

    forward = compiled(function, dynamic=True)
    for rows in (3, 9):
        x, y = torch.randn(rows, 6, device=device), torch.randn(rows + 2, 6, device=device)
        assert_close(forward(x, y), function(x, y))


def test_other_ops_run_between_programs(device, reports):
    def function(x):
        return (x * 2).logcumsumexp(1).softmax(1) + x.sum(1, keepdim=True)

    x = torch.randn(3, 20, device=device)
    assert_close(compiled(function)(x), function(x))
    assert len(reports[0].programs) == 2 and left_ops(reports[0]) == {"logcumsumexp"}


def test_a_tensor_made_from_nothing(device):
    def function(x):
        return torch.arange(4, device=x.device).flip(0) + x

    x = torch.randn(4, device=device)
    assert_close(compiled(function)(x), function(x))


def test_results_keep_their_strides(device):
    def function(x):
        y = x.permute(2, 0, 1) + 1
        return y, y.permute(1, 2, 0).view(-1).sort()[0], x.clone(), x[1]

    x = torch.randn(3, 4, 5, device=device)
    assert_close(compiled(function)(x), function(x), check_stride=True)


def test_random_ops_keep_their_order(device):
    def function(x):
        return torch.bernoulli(x.sigmoid().cumsum(0) / 9) + torch.rand(9, device=x.device)

    x, results = torch.randn(9, device=device), []
    for each in (compiled(function), function):
        torch.manual_seed(1)
        results.append(each(x))
    assert_close(*results)


def test_inputs_are_updated_in_place(device, reports):
    def step(count, state, cache, x):
        before = state.logcumsumexp(0)
        cache.index_copy_(0, count.view(1), x[None] * 2)
        count.add_(1)
        state.copy_(state.flip(0) + x)
        return cache.sum(0) + before

    zeros = [torch.zeros(shape, device=device) for shape in [(), (8,), (4, 8)]]
    ours = [zeros[0].long(), *zeros[1:]]
    theirs, forward = copy.deepcopy(ours), compiled(step)
    for x in torch.randn(4, 8, device=device):
        assert_close((forward(*ours, x), ours), (step(*theirs, x), theirs))
    assert left_ops(reports[0]) == {"logcumsumexp", "flip", "_assert_async.msg"}


@pytest.mark.parametrize("position", [-1, 4])
def test_a_write_outside_a_cache_raises(position):
    """On the CPU, since a failed assertion on a GPU ends its context."""
    write = compiled(lambda cache, at, x: cache.index_copy_(0, at, x).sum())
    cache, x = torch.zeros(4, 8), torch.ones(1, 8)
    assert write(cache, torch.tensor([3]), x) == 8
    with pytest.raises(RuntimeError, match="out of bounds"):
        write(cache, torch.tensor([position]), x)


def test_writes_of_several_slices_stay_in_pytorch(device, reports):
    cache, x = torch.zeros(4, 8, device=device), torch.ones(2, 8, device=device)
    at = torch.tensor([3, 1], device=device)
    total = compiled(lambda cache: cache.index_copy_(0, at, x).sum(1))(cache)
    assert total.tolist() == cache.sum(1).tolist() == [0, 8, 0, 8]
    assert left_ops(reports[0]) == {"index_copy_"}


@pytest.mark.parametrize("tokens", [1, 3])
def test_attention_is_taken_for_a_single_token(device, reports, tokens):
    def attend(q, k, v, mask):
        return F.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True)

    q = torch.randn(2, 4, tokens, 16, device=device)
    k, v = torch.randn(2, 2, 2, 37, 16, device=device)
    mask = torch.rand(2, 1, tokens, 37, device=device) > 0.3
    assert_close(compiled(attend)(q, k, v, mask), attend(q, k, v, mask), atol=1e-4, rtol=1e-4)
    if tokens == 1:
        assert not reports[0].left


@torch.no_grad()
@pytest.mark.parametrize("format", ["int4", "int4_tiled_v1"])
def test_quantized_layers_fuse(device, reports, format):
    model, x = block(device)[:3], torch.randn(4, 48, device=device)
    exact = model(x)
    warpfold.torch.quantize_linears(model, format, group_size=16)
    assert_close(model(x), exact, atol=0.2, rtol=0)
    assert_close(compiled(model)(x), model(x))
    assert len(reports[0].programs) == 1 and not reports[0].left


@torch.no_grad()
def test_under_a_cuda_graph(cuda):
    model, x = block(cuda), torch.randn(4, 48, device=cuda)
    forward, graph = compiled(model), torch.cuda.CUDAGraph()
    forward(x)
    with torch.cuda.graph(graph):
        y = forward(x)
    for _ in range(5):
        x.normal_()
        graph.replay()
        assert_close(y, model(x))


def test_unknown_options_are_refused():
    with pytest.raises(Exception, match="unknown options"):
        compiled(torch.sin, options={"speed": 11})(torch.ones(1))
