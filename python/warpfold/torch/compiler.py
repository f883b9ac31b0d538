"""Compiles an aten graph: Warpfold's programs with PyTorch's ops between them."""

import operator
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import Graph, GraphModule, Node

from warpfold import _core, arrays, calls
from warpfold.function import Function
from warpfold.torch import quantized, rewrites  # noqa: F401 (a rule names quantized's op)
from warpfold.torch.partition import Group, Partition, device_of, is_size, written_input
from warpfold.torch.region import Region, check_values, memory_order
from warpfold.torch.rules import RULES, Unsupported, extent_of


@dataclass(frozen=True)
class Options:
    """What `torch.compile(..., options={...})` can set."""

    strategy: str = "auto"
    batch_invariant: bool = False
    # A matrix product is taken if one of M, N and K is at most this.
    max_rows: int = 32


@dataclass
class Report:
    """What became of one graph."""

    # `inference`, `forward` or `backward`.
    name: str
    # In the order in which they run.
    programs: list[Function] = field(default_factory=list)
    # How many nodes of each op were taken, and of each op and reason were left to PyTorch.
    taken: Counter[str] = field(default_factory=Counter)
    left: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __str__(self) -> str:
        taken = ", ".join(f"{count} {op}" for op, count in self.taken.most_common())
        return "\n".join(
            [
                f"{self.name} graph: {self.taken.total()} ops taken into "
                f"{len(self.programs)} programs, {self.left.total()} left to PyTorch",
                *([f"  taken: {taken}"] if taken else []),
                *(f"  left: {count} {op}: {why}" for (op, why), count in self.left.most_common()),
            ]
        )


_recorders: dict[object, list[Report]] = {}


@contextmanager
def recording() -> Iterator[list[Report]]:
    """Collects a report for each graph that is compiled inside the `with` block."""
    token = object()
    try:
        yield _recorders.setdefault(token, [])
    finally:
        del _recorders[token]


def _op_name(node: Node) -> str:
    return getattr(node.target, "__name__", str(node.target)).removesuffix(".default")


class _GraphCompiler:
    def __init__(self, module: GraphModule, options: Options, static_inputs: Sequence[int]) -> None:
        self._module, self._options = module, options
        inputs = module.graph.find_nodes(op="placeholder")
        self._sizes = {extent_of(node.meta["val"]): node for node in inputs if is_size(node)}
        written = set(map(written_input, module.graph.nodes))
        self._constants = {inputs[at] for at in static_inputs if at < len(inputs)} - written
        self._reasons: dict[Node, str] = {}
        for node in module.graph.nodes:
            if node.op == "call_function" and node.target is not operator.getitem:
                try:
                    self._try_alone(node)
                except Unsupported as reason:
                    self._reasons[node] = str(reason)

    def _try_alone(self, node: Node) -> None:
        if node.target not in RULES:
            raise Unsupported("is not an op that Warpfold has")
        check_values(node)
        Region([node], self._sizes, self._options.max_rows)

    def _is_taken(self, node: Node) -> bool:
        if node.target is operator.getitem:
            return self._is_taken(node.all_input_nodes[0])
        return node.op == "call_function" and node not in self._reasons

    def _build(self, group: Group) -> tuple[Region, calls.Callee]:
        options = self._options
        region = Region(group.nodes, self._sizes, options.max_rows)
        return region, region.finish(
            group.outputs,
            self._constants,
            strategy=options.strategy,
            batch_invariant=options.batch_invariant,
        )

    def _load(self, group: Group, region: Region, callee: calls.Callee) -> str | None:
        """Compiles a group's program, or gives the reason why not."""
        views = region.expected_views()
        if not views:
            return "has no tensor to work on or beside"
        try:
            calls.load(callee, views, _place(group))
        except _core.CompileError as error:
            warnings.warn(f"Warpfold leaves part of a graph to PyTorch: {error}", stacklevel=1)
            return f"is in a program that did not compile: {str(error).splitlines()[0]}"
        return None

    def _compile_all(self, groups: Sequence[Group]) -> list[tuple[Region, calls.Callee]] | None:
        """None if a group was refused, whose nodes are then left to PyTorch."""
        built = list(map(self._build, groups))
        with ThreadPoolExecutor() as pool:
            reasons = list(pool.map(lambda group, both: self._load(group, *both), groups, built))
        for group, reason in zip(groups, reasons, strict=True):
            if reason:
                self._reasons.update(dict.fromkeys(group.members, reason))
        return None if any(reasons) else built

    def compile(self, report: Report) -> GraphModule:
        old, built = self._module.graph, None
        while built is None:
            partition = Partition(old, set(filter(self._is_taken, old.nodes)))
            steps = partition.steps()
            built = self._compile_all([step for step in steps if isinstance(step, Group)])

        graph, programs = Graph(), iter(built)
        values: dict[Node, Node] = {}
        ordered_devices = set()

        def value(node: Node) -> Node:
            if node not in values:
                values[node] = graph.node_copy(node, value)
            return values[node]

        for step in steps:
            if isinstance(step, Node):
                value(step)
                if step in self._reasons:
                    report.left[_op_name(step), self._reasons[step]] += 1
                continue
            region, callee = next(programs)
            # Weights are read early, and an optimizer may just have written them. Once one launch
            # has waited for all that came before the graph, that is safe for the rest.
            if self._constants and _place(step) not in ordered_devices:
                ordered_devices.add(_place(step))
                callee = replace(callee, wait_first=True)
            function = Function(callee)
            function.__name__ = f"program_{len(report.programs)}"  # type: ignore[attr-defined]
            report.programs.append(function)
            report.taken.update(_op_name(n) for n in step.nodes if n.target is not operator.getitem)
            call = graph.call_function(function, tuple(map(value, region.inputs)))
            values.update(
                {n: value(written) for n in step.members if (written := written_input(n))}
            )
            for index, node in enumerate(step.outputs):
                several = len(step.outputs) > 1
                result = graph.call_function(operator.getitem, (call, index)) if several else call
                order = memory_order(node)
                if order != sorted(order):
                    inverse = [order.index(axis) for axis in range(len(order))]
                    result = graph.call_function(torch.ops.aten.permute.default, (result, inverse))
                values[node] = result
        return GraphModule(self._module, graph)


def _place(group: Group) -> str:
    return arrays.torch_device(device_of(group.members[0])) or arrays.HOST


def _compile_graph(
    name: str, options: Options, module: GraphModule, _: Sequence[Any]
) -> Callable[..., Any]:
    context = torch._guards.TracingContext.try_get()
    metadata = context and name != "backward" and context.fw_metadata
    rewrites.scatter_in_place(module.graph)
    rewrites.check_written_slices(module.graph)
    report = Report(name)
    compiler = _GraphCompiler(module, options, metadata.static_input_indices if metadata else ())
    compiled = compiler.compile(report)
    for reports in _recorders.values():
        reports.append(report)
    return make_boxed_func(compiled.forward)


def backend(
    module: GraphModule, example_inputs: Sequence[Any], options: dict[str, Any] | None = None
) -> Callable[..., Any]:
    known = [option.name for option in fields(Options)]
    if unknown := set(options or ()) - set(known):
        raise ValueError(f"unknown options {sorted(unknown)}; Warpfold's are {known}")
    chosen = Options(**options or {})
    rewrites.open_attention(module.graph)
    module.recompile()
    return aot_autograd(
        inference_compiler=partial(_compile_graph, "inference", chosen),
        fw_compiler=partial(_compile_graph, "forward", chosen),
        bw_compiler=partial(_compile_graph, "backward", chosen),
        partition_fn=min_cut_rematerialization_partition,
        decompositions=rewrites.decompositions(),
        keep_inference_input_mutations=True,
    )(module, example_inputs)
