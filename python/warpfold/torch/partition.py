"""Decides which nodes run together.

The graph is cut into as few stages as its dependencies allow. Even stages are Warpfold's, one
program for each device, and odd ones PyTorch's. Views and size arithmetic belong to no stage: each
user gets its own copy.
"""

import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import torch
from torch.fx import Graph, Node
from torch.utils._pytree import tree_leaves

from warpfold.torch.rules import RULES, Kind


@dataclass
class Group:
    """The nodes of one program, its views included, and those whose values are used outside it."""

    members: list[Node] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    outputs: list[Node] = field(default_factory=list)


def is_size(node: Node) -> bool:
    return isinstance(node.meta.get("val"), torch.SymInt) and (
        not isinstance(node.target, torch._ops.OpOverload) or "sym_" in node.target.__name__
    )


def written_input(node: Node) -> Node | None:
    is_op = isinstance(node.target, torch._ops.OpOverload)
    return node.all_input_nodes[0] if is_op and node.target._schema.is_mutable else None


def device_of(node: Node) -> torch.device:
    return tree_leaves(node.meta["val"])[0].device


def _aliases(node: Node) -> Iterator[Node]:
    """`node`, and all that may share its memory."""
    yield node
    for user in node.users:
        if user.target is operator.getitem or getattr(user.target, "is_view", False):
            yield from _aliases(user)


class Partition:
    """`taken` are the nodes that Warpfold can run."""

    def __init__(self, graph: Graph, taken: set[Node]) -> None:
        self._order = {node: position for position, node in enumerate(graph.nodes)}
        self._views = {n for n in taken if n.target in RULES and RULES[n.target].kind is Kind.VIEW}
        self._taken = taken - self._views
        self._stages: dict[Node, int] = {}
        self._followers: dict[Node, list[Node]] = defaultdict(list)
        self._place_early()
        self._place_light_nodes_late()

    def is_free(self, node: Node) -> bool:
        return node in self._views or (node.op == "call_function" and is_size(node))

    def _place_early(self) -> None:
        last_effect: list[Node] = []
        for node in self._order:
            after = list(node.all_input_nodes)
            if written := written_input(node):
                readers = [user for alias in _aliases(written) for user in alias.users]
                after += [user for user in readers if self._order[user] < self._order[node]]
            if node.op == "call_function" and node not in self._taken and node.is_impure():
                after += last_effect
                last_effect = [node]
            # What a program writes in place is there once it has ended.
            ends = (self._stages[e] + (e in self._taken and bool(written_input(e))) for e in after)
            stage = max(ends, default=-1)
            if not self.is_free(node) and stage % 2 != (node not in self._taken):
                stage += 1
            self._stages[node] = stage
            for earlier in after:
                self._followers[earlier].append(node)

    def _place_light_nodes_late(self) -> None:
        """Moves elementwise work on a program's inputs to its first user, to save storing it."""
        reduced: set[Node] = set()
        for node in self._order:
            rule = RULES.get(node.target) if node in self._taken else None
            if (rule and rule.kind is Kind.REDUCTION) or any(
                source in reduced and self._stages[source] == self._stages[node]
                for source in node.all_input_nodes
            ):
                reduced.add(node)
        for node in reversed(self._order):
            followers = [self._stages[follower] for follower in self._followers[node]]
            if self.is_free(node):
                self._stages[node] = min(followers, default=len(self._order))
            elif (
                node in self._taken
                and node not in reduced
                and followers
                and not written_input(node)
            ):
                is_stored = any(user not in self._taken for user in self._final_users(node))
                if not is_stored and not any(map(written_input, self._final_users(node))):
                    self._stages[node] = min(followers) // 2 * 2

    def _final_users(self, node: Node) -> Iterator[Node]:
        for user in node.users:
            if self.is_free(user):
                yield from self._final_users(user)
            else:
                yield user

    def steps(self) -> list[Node | Group]:
        """PyTorch's nodes and Warpfold's groups, in an order in which they can run."""
        steps: list[Node | Group] = []
        groups: dict[tuple[int, torch.device], Group] = {}
        homes: dict[Node, Group] = {}
        placed = [node for node in self._order if not self.is_free(node)]
        for node in sorted(placed, key=lambda node: (node.op == "output", self._stages[node])):
            if node not in self._taken:
                steps.append(node)
                continue
            key = self._stages[node], device_of(node)
            if key not in groups:
                steps.append(groups.setdefault(key, Group()))
            homes[node] = groups[key]
            homes[node].members.append(node)

        for group in groups.values():
            group.nodes = sorted(self._with_views(group.members), key=self._order.__getitem__)
        for node, group in homes.items():
            users = () if written_input(node) else self._final_users(node)
            if any(homes.get(user) is not group for user in users):
                group.outputs.append(node)
        return steps

    def _with_views(self, members: list[Node]) -> set[Node]:
        found, pending = set(members), list(members)
        while pending:
            views = {s for s in pending.pop().all_input_nodes if s in self._views} - found
            found |= views
            pending += views
        return found
