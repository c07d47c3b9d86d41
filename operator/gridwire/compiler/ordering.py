"""Who starts, stops and is updated before whom."""

import graphlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from gridwire.compiler.context import Context, Scope
from gridwire.compiler.topology import End, Order, ToServers
from gridwire.model.structure import Member

_LAST = float("inf")
Graph = dict[Hashable, list[Hashable]]
"""From each group or gate to those that it depends on."""


def member_orders(members: Mapping[str, Member], scope: Scope, context: Context) -> dict[str, Order]:
    numbers = {
        name: _LAST if member.start_order is None else member.start_order for name, member in members.items()
    }
    ranks = {number: rank for rank, number in enumerate(sorted(set(numbers.values())))}
    rank_gates = [f"{scope.prefix}#{rank}" for rank in range(len(ranks) - 1)]
    context.earlier_gates.update(zip(rank_gates[1:], rank_gates, strict=False))
    named = {other for member in members.values() for other in (*member.requires, *member.uses)}
    orders = {}
    for name, member in members.items():
        for field, others in (("requires", member.requires), ("uses", member.uses)):
            for other in (other for other in others if other not in members):
                beside = members.keys() - {name}
                context.faults.unknown(scope.place / "members" / name / field, "member", other, beside)
        rank = ranks[numbers[name]]
        orders[name] = Order(
            waits_at=(
                *scope.order.waits_at,
                *rank_gates[max(rank - 1, 0) : rank],
                *(scope.prefix + other for other in member.requires),
            ),
            holds=(
                *scope.order.holds,
                *rank_gates[rank : rank + 1],
                *([scope.prefix + name] if name in named else []),
            ),
            follows=(*scope.order.follows, *(scope.prefix + other for other in member.uses)),
        )
    return orders


def arrange(context: Context) -> set[End]:
    """Gives each group its level, and returns the outputs at which the kit may wait for an answer."""
    graph: Graph = defaultdict(list, {gate: [earlier] for gate, earlier in context.earlier_gates.items()})
    for group in context.groups:
        graph[group] += group.order.waits_at
        for gate in group.order.holds:
            graph[gate].append(group)
    component = _components(graph)
    for group in context.groups:
        if any(component[gate] is component[group] for gate in group.order.waits_at):
            context.faults.add(group.place, "requires and startOrder make it wait for itself")
    context.faults.raise_any()

    # A link is a node of its own, which keeps many clients of many servers from costing their product.
    outputs = {end: id(link) for end, link in context.links.items() if isinstance(link, ToServers)}
    for link in context.links.values():
        if isinstance(link, ToServers) and id(link) not in graph:
            graph[id(link)] = [server.group for server in link.ends]
    kept = _add_outside_cycles(
        graph, [(end.group, link) for end, link in outputs.items() if end.terminal.mandatory]
    )
    follows = [(group, gate) for group in context.groups for gate in group.order.follows]
    _add_outside_cycles(graph, [*((end.group, link) for end, link in outputs.items()), *follows])

    levels: dict[Hashable, int] = {}
    for node in graphlib.TopologicalSorter(graph).static_order():
        levels[node] = 1 + max((levels[each] for each in graph.get(node, ())), default=-1)
    for group in context.groups:
        group.level = levels[group]
    return {end for end, link in outputs.items() if end.terminal.mandatory and (end.group, link) in kept}


def _add_outside_cycles(
    graph: Graph, edges: Iterable[tuple[Hashable, Hashable]]
) -> set[tuple[Hashable, Hashable]]:
    edges = list(edges)
    trial: Graph = defaultdict(list, {node: list(targets) for node, targets in graph.items()})
    for source, target in edges:
        trial[source].append(target)
    component = _components(trial)
    kept = {(source, target) for source, target in edges if component[source] is not component[target]}
    for source, target in kept:
        graph[source].append(target)
    return kept


def _components(graph: Graph) -> dict[Hashable, Hashable]:
    """One representative for each strongly connected component (Kosaraju)."""
    finished: list[Hashable] = []
    seen: set[Hashable] = set()
    reverse: Graph = defaultdict(list)
    stack: list[tuple[Hashable, bool]] = [(node, False) for node in graph]
    while stack:
        node, is_done = stack.pop()
        if is_done:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            for target in graph.get(node, ()):
                reverse[target].append(node)
                stack.append((target, False))
    component: dict[Hashable, Hashable] = {}
    for root in reversed(finished):
        pending = [root]
        while pending:
            if (node := pending.pop()) not in component:
                component[node] = root
                pending += reverse[node]
    return component
