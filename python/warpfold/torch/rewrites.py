"""Changes to a graph before it is cut into regions. Each is right whoever runs the result."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

aten = torch.ops.aten
_attention = torch.nn.functional.scaled_dot_product_attention

_DECOMPOSED = """
    _log_softmax_backward_data _softmax_backward_data addcdiv addcmul elu gelu_backward hardsigmoid
    hardswish hardtanh leaky_relu leaky_relu_backward lerp linalg_vector_norm logsumexp mse_loss
    mse_loss_backward native_layer_norm native_layer_norm_backward _fused_rms_norm
    _fused_rms_norm_backward sigmoid_backward silu_backward softplus stack tanh_backward
    threshold_backward
"""


def _split_with_sizes(x: torch.Tensor, sizes: Sequence[int], dim: int = 0) -> list[torch.Tensor]:
    ends = accumulate(sizes)
    return [aten.slice(x, dim, end - size, end) for size, end in zip(sizes, ends, strict=True)]


def _split(x: torch.Tensor, size: int, dim: int = 0) -> Any:
    extent = x.shape[dim]
    if not isinstance(extent, int) or not isinstance(size, int) or extent == 0:
        return NotImplemented
    return [aten.slice(x, dim, start, start + size) for start in range(0, extent, size)]


def _unbind(x: torch.Tensor, dim: int = 0) -> list[torch.Tensor]:
    return [x.select(dim, index) for index in range(x.shape[dim])]


def decompositions() -> dict[Any, Callable[..., Any]]:
    """Ops to express through others that the backend takes."""
    table = dict(get_decompositions([getattr(aten, name) for name in _DECOMPOSED.split()]))
    table[aten.split_with_sizes.default] = _split_with_sizes
    table[aten.split.Tensor] = _split
    table[aten.unbind.int] = _unbind
    return table


def _attend(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    """Attention from one token is two sums with a softmax between them."""
    is_single = statically_known_true(query.shape[-2] == 1) and key.shape[-2] != 0
    if not is_single or dropout_p or is_causal or torch.is_autocast_enabled(query.device.type):
        arguments = query, key, value, attn_mask, dropout_p, is_causal
        return _attention(*arguments, scale=scale, enable_gqa=enable_gqa)

    def spread(x: torch.Tensor) -> torch.Tensor:
        if enable_gqa:
            heads = (*x.shape[:-2], query.shape[-3] // x.shape[-3], *x.shape[-2:])
            x = x.unsqueeze(-3).expand(heads).flatten(-4, -3)
        return x.to(torch.promote_types(x.dtype, torch.float32))

    factor = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    scores = (query * spread(key)).sum(-1).unsqueeze(-2) * factor
    if attn_mask is not None:
        is_boolean = attn_mask.dtype == torch.bool
        scores = torch.where(attn_mask, scores, -math.inf) if is_boolean else scores + attn_mask
    weights = aten._safe_softmax(scores, -1).transpose(-1, -2)
    return (weights * spread(value)).sum(-2, keepdim=True).to(query.dtype)


def open_attention(graph: Graph) -> None:
    """For Dynamo's graph, in which attention is not yet one vendor's kernel."""
    for node in list(graph.nodes):
        if node.op == "call_function" and node.target is _attention:
            with graph.inserting_before(node):
                opened = graph.call_function(_attend, node.args, node.kwargs)
            node.replace_all_uses_with(opened, propagate_meta=True)
            graph.erase_node(node)


_IN_PLACE = {
    aten.index_copy.default: aten.index_copy_.default,
    aten.index_put.default: aten.index_put_.default,
}


def scatter_in_place(graph: Graph) -> None:
    """Tracing turns a write to a key-value cache into a copy of all of it. This undoes that."""
    for copy in graph.find_nodes(op="call_function", target=aten.copy_.default):
        cache, updated = copy.args[:2]
        if updated.target not in _IN_PLACE or updated.all_input_nodes[0] is not cache or copy.users:
            continue
        readers = {user for user in cache.users if user.target is not aten.sym_size.int}
        is_read_again = cache in torch.utils._pytree.tree_leaves(updated.args[1:])
        is_returned = any(user.op == "output" for user in updated.users)
        if readers == {copy, updated} and not is_read_again and not is_returned:
            with graph.inserting_before(updated):
                written = graph.call_function(_IN_PLACE[updated.target], updated.args)
            written.meta["val"] = cache.meta["val"]
            graph.erase_node(copy)
            updated.replace_all_uses_with(written)
            graph.erase_node(updated)


def writes_one_slice(node: Node) -> bool:
    if node.target is not aten.index_copy_.default:
        return False
    cache, axis, index, part = torch.fx.map_arg(node.args, lambda source: source.meta["val"])
    return (
        node.all_input_nodes[0].op == "placeholder"
        and cache.ndim == part.ndim > 0
        and isinstance(cache.shape[axis], int)
        and statically_known_true(index.numel() == 1)
    )


def check_written_slices(graph: Graph) -> None:
    """A program clamps its indices, but a cache that is full must still raise an error."""

    def call(op: Any, *arguments: Any) -> Node:
        node = graph.call_function(op, arguments)
        node.meta["val"] = op(*torch.fx.map_arg(arguments, lambda source: source.meta["val"]))
        return node

    fits: dict[torch.device, Node] = {}
    checked: set[tuple[Node, int]] = set()
    for write in list(filter(writes_one_slice, graph.nodes)):
        _, axis, index, _ = write.args
        device, limit = index.meta["val"].device, write.meta["val"].shape[axis]
        if (index, limit) in checked:
            continue
        checked.add((index, limit))
        # By the end of the graph, an index that is an input may have been updated.
        with graph.inserting_before(write):
            fit = call(aten.eq.Tensor, index, call(aten.clamp.default, index, 0, limit - 1))
            earlier = fits.get(device)
            fits[device] = fit if earlier is None else call(aten.logical_and.default, earlier, fit)
    with graph.inserting_before(graph.output_node()):
        for fit in fits.values():
            call(aten._assert_async.msg, fit, "index_copy_(): an index is out of bounds")
