"""The backend behind `torch.compile(model, backend="warpfold")`."""

import torch

from warpfold.torch.compiler import Report, backend, recording
from warpfold.torch.prefixes import select
from warpfold.torch.quantized import QuantizedLinear, quantize_linears

__all__ = ["QuantizedLinear", "Report", "backend", "quantize_linears", "recording", "select"]

# An installed package has an entry point for this.
if "warpfold" not in torch.compiler.list_backends():
    torch._dynamo.register_backend(backend, name="warpfold")
