"""Linear layers with quantized weights, which work eagerly and fuse under the backend."""

import torch

from warpfold import ops
from warpfold.quantized import QuantizedWeight


@torch.library.custom_op("warpfold::quantized_linear", mutates_args=())
def quantized_linear(
    x: torch.Tensor, codes: torch.Tensor, scales: torch.Tensor, format: str
) -> torch.Tensor:
    return ops.linear(x, QuantizedWeight(format, codes, scales, dtype=""))


@quantized_linear.register_fake
def _(x: torch.Tensor, codes: torch.Tensor, scales: torch.Tensor, format: str) -> torch.Tensor:
    return x.new_empty((*x.shape[:-1], scales.numel() // scales.shape[1]))


class QuantizedLinear(torch.nn.Module):
    """Takes the place of a `torch.nn.Linear`, for inference."""

    def __init__(self, linear: torch.nn.Linear, format: str, group_size: int | None = None) -> None:
        super().__init__()
        weight = ops.quantize(linear.weight, format, group_size)
        self.format, self.bias = format, linear.bias
        # As bytes, the codes survive a change of the model's dtype.
        self.register_buffer("codes", weight.codes.view(torch.uint8))
        self.register_buffer("scales", weight.scales)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = quantized_linear(x, self.codes, self.scales, self.format)
        return y if self.bias is None else y + self.bias


def quantize_linears(model: torch.nn.Module, format: str, group_size: int | None = None) -> None:
    """Replaces every `torch.nn.Linear` inside `model` by a `QuantizedLinear`."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear:
                setattr(parent, name, QuantizedLinear(child, format, group_size))
