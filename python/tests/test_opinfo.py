"""PyTorch's own samples for each op that the backend takes.

A few samples of each are run. WARPFOLD_ALL_SAMPLES=1 runs them all.
"""

import os

import pytest
import torch
from torch.testing import assert_close
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_map_only

import warpfold.torch

pytestmark = pytest.mark.filterwarnings("error:Warpfold leaves part")

NAMES = """
    abs add addcdiv addcmul addmm addmv all amax amin any arange argmax argmin baddbmm bitwise_and
    bitwise_not bitwise_or bitwise_xor bmm cat ceil clamp clamp_max clamp_min clone cos div dot
    double eq erf exp exp2 expand expm1 fill floor full full_like ge gt index_select int isnan le
    lerp linalg.vector_norm log log1p log2 log_softmax logical_and logical_not logical_or
    logical_xor logsumexp lt masked_fill max maximum mean min minimum mm mul mv native_layer_norm ne
    neg new_ones new_zeros nn.functional.elu nn.functional.embedding nn.functional.gelu
    nn.functional.hardsigmoid nn.functional.hardswish nn.functional.hardtanh
    nn.functional.leaky_relu nn.functional.linear nn.functional.mse_loss nn.functional.relu
    nn.functional.rms_norm nn.functional.silu nn.functional.softplus ones_like permute pow prod
    reciprocal reshape round rsqrt rsub scalar_tensor select sigmoid sin slice softmax split
    split_with_sizes sqrt squeeze stack sub sum t tanh transpose trunc unbind unsqueeze var var_mean
    view where zeros_like
    argsort cummax cummin cumprod cumsum gather nonzero_static sort topk
""".split()
# These variants become other aten ops, which PyTorch keeps.
OTHER_VARIANTS = ("decimals", "floor_rounding", "trunc_rounding", "complex")
OPS = [
    op for op in op_db if op.name in NAMES and not op.variant_test_name.startswith(OTHER_VARIANTS)
]
ALL_SAMPLES = bool(os.environ.get("WARPFOLD_ALL_SAMPLES"))
DTYPES = [torch.float32, torch.int32, torch.bfloat16, torch.uint8, torch.bool]


def test_every_name_is_an_op():
    assert {op.name for op in OPS} == set(NAMES)


@pytest.mark.parametrize("op", OPS, ids=lambda op: op.full_name)
def test_samples(device, op):
    samples = []
    for dtype in [dtype for dtype in DTYPES if dtype in op.supported_dtypes(device)]:
        found = list(op.sample_inputs(device, dtype))
        if op.name == "nn.functional.embedding":  # max_norm changes the weights in place.
            found = [sample for sample in found if "max_norm" not in sample.kwargs]
        if op.name == "nonzero_static":
            found = [sample for sample in found if sample.kwargs["size"] and sample.input.dim()]
        if op.name in ("sort", "argsort", "topk"):  # Unless a sort is stable, ties go any way.
            found = [
                s
                for s in found
                if s.kwargs.get("stable") or len(s.input.unique()) == s.input.numel()
            ]
        # Most of arange's samples count in floats, which the backend leaves alone.
        count = len(found) if ALL_SAMPLES or op.name == "arange" else 1 if samples else 3
        count = min(count, len(found))
        samples += [found[(2 * n + 1) * len(found) // (2 * count)] for n in range(count)]
    calls = [(sample.input, sample.args, sample.kwargs) for sample in samples]
    function = op.get_op()

    def run(calls, other):
        results = [function(x, *args, **kwargs) for x, args, kwargs in calls]
        # A view that nothing reads would stay a view, and a program needs a tensor argument.
        return tree_map_only(torch.Tensor, torch.clone, [*results, other])

    other = torch.ones(1, device=device)
    with warpfold.torch.recording() as reports:
        *got, _ = torch.compile(run, backend="warpfold", dynamic=False)(calls, other)
    assert any(set(report.taken) - {"clone"} for report in reports) or op.name == "clone"
    for ours, theirs, sample in zip(got, run(calls, other)[:-1], samples, strict=True):
        is_narrow = torch.bfloat16 in (
            getattr(sample.input, "dtype", None),
            sample.kwargs.get("dtype"),
        )
        tolerance = 2e-2 if is_narrow or op.name in ("cat", "stack") else 2e-5
        assert_close(
            ours, theirs, equal_nan=True, rtol=tolerance, atol=tolerance * 2,
            msg=lambda text, sample=sample: f"{text}\n{sample}",
        )  # fmt: skip
