"""A graph as SVG: columns from clients on the left to their servers on the right."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from html import escape
from statistics import fmean

from gridwire.manage.graph import Edge, Graph, Node

_CHARACTER, _BOX_HEIGHT, _ROW, _LANE, _MARGIN = 8, 46, 70, 26, 24
_STYLE = """
text { font: 13px monospace; text-anchor: middle; fill: #1f2933 }
.caption, .label { font-size: 11px; fill: #52606d }
.label { paint-order: stroke; stroke: #fff; stroke-width: 4px }
.wire { fill: none; stroke: #7b8794; stroke-width: 1.5; marker-end: url(#arrow) }
.member { fill: #e6f0fa; stroke: #2f6fab }
.network { fill: #eef7e8; stroke: #4c8a2f }
.outside { fill: #f5f5f5; stroke: #7b8794 }
"""
_ARROW = (
    '<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" '
    'orient="auto-start-reverse"><path d="M0 0L8 4L0 8z" fill="#7b8794"/></marker>'
)


def _depths(graph: Graph) -> dict[Node, int]:
    """The longest way to each node. A cycle is cut where it is first met."""
    targets, awaited = defaultdict(list), dict.fromkeys(graph.nodes, 0)
    for edge in graph.edges:
        targets[edge.source].append(edge.target)
        awaited[edge.target] += 1
    depths = dict.fromkeys(graph.nodes, 0)
    free = [node for node, count in awaited.items() if not count]
    while awaited:
        node = free.pop() if free else max(awaited, key=depths.__getitem__)
        del awaited[node]
        for target in (each for each in targets[node] if each in awaited):
            depths[target] = max(depths[target], depths[node] + 1)
            awaited[target] -= 1
            if not awaited[target]:
                free.append(target)
    return depths


def _route(edge: Edge, depths: dict[Node, int]) -> list[Hashable]:
    """From left to right, with a lane in each column that it passes. Wires to one node share their lanes."""
    left, right = sorted(edge[:2], key=depths.__getitem__)
    return [left, *((depth, right) for depth in range(depths[left] + 1, depths[right])), right]


class _Layout:
    def __init__(self, graph: Graph) -> None:
        self.depths = _depths(graph)
        self.routes = {edge: _route(edge, self.depths) for edge in graph.edges}
        self.box = _CHARACTER * max((len(text) for node in graph.nodes for text in node[1:]), default=0) + 24
        self.pitch = self.box + _CHARACTER * max((len(edge.label) for edge in graph.edges), default=0) + 60
        columns: dict[int, dict[Hashable, list[Hashable]]] = defaultdict(dict)
        for node, depth in self.depths.items():
            columns[depth][node] = []
        for edge, route in self.routes.items():
            first = min(self.depths[edge.source], self.depths[edge.target])
            for depth, (before, item) in enumerate(itertools.pairwise(route), first + 1):
                if before != item:
                    columns[depth].setdefault(item, []).append(before)
        self.width = self.pitch * max(columns, default=0) + self.box + 2 * _MARGIN
        self.height = max((sum(map(_height, column)) for column in columns.values()), default=0) + 2 * _MARGIN
        self.places: dict[Hashable, tuple[float, float]] = {}
        for depth, column in sorted(columns.items()):
            # Each goes near those that lead to it, which keeps crossings few.
            wishes = {item: fmean([self.places[each][1] for each in column[item]] or [0]) for item in column}
            top = (self.height - sum(map(_height, column))) / 2
            for item in sorted(column, key=wishes.__getitem__):
                self.places[item] = _MARGIN + depth * self.pitch, top + _height(item) / 2
                top += _height(item)


def _height(item: Hashable) -> int:
    return _ROW if isinstance(item, Node) else _LANE


def _wire(edges: Sequence[Edge], layout: _Layout) -> Iterator[str]:
    """One line for all the wires from one node to another."""
    edge, box = edges[0], layout.box
    route = layout.routes[edge]
    points = [layout.places[item] for item in route]
    (x, y), (next_x, next_y) = points[:2]
    label, is_backward = escape(", ".join(each.label for each in edges)), route[0] != edge.source
    if edge.source == edge.target:
        yield f'<path class="wire" d="M{x + box:g} {y - 8:g}c30 -14 30 30 0 16"/>'
        yield f'<text class="label" x="{x + box + 30:g}" y="{y - 16:g}">{label}</text>'
        return
    shift = 14 * is_backward
    steps = [f"M{x + box:g} {y + shift:g}"]
    for (from_x, from_y), (to_x, to_y) in itertools.pairwise(points):
        middle = (from_x + box + to_x) / 2
        steps.append(
            f"H{from_x + box:g}C{middle:g} {from_y + shift:g} {middle:g} {to_y + shift:g} {to_x:g} {to_y + shift:g}"
        )
    style = ' style="marker-end: none; marker-start: url(#arrow)"' * is_backward
    yield f'<path class="wire" d="{"".join(steps)}"{style}/>'
    yield f'<text class="label" x="{(x + box + next_x) / 2:g}" y="{(y + next_y) / 2 + 2 * shift - 4:g}">{label}</text>'


def _box(node: Node, layout: _Layout) -> Iterator[str]:
    (x, y), radius = layout.places[node], 6 if node.kind == "member" else _BOX_HEIGHT // 2
    middle = x + layout.box / 2
    yield (
        f'<rect class="{node.kind}" x="{x:g}" y="{y - _BOX_HEIGHT / 2:g}" '
        f'width="{layout.box}" height="{_BOX_HEIGHT}" rx="{radius}"/>'
    )
    yield f'<text x="{middle:g}" y="{y - 3:g}">{escape(node.title)}</text>'
    yield f'<text class="caption" x="{middle:g}" y="{y + 13:g}">{escape(node.caption)}</text>'


def svg(graph: Graph) -> str:
    layout, bundles = _Layout(graph), defaultdict(list)
    for edge in graph.edges:
        bundles[edge.source, edge.target].append(edge)
    size = f'width="{layout.width}" height="{layout.height}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {layout.width} {layout.height}" role="img">',
            f"<title>{escape(graph.title)}</title><style>{_STYLE}</style><defs>{_ARROW}</defs>",
            f'<rect {size} fill="#fff"/>',
            *(part for edges in bundles.values() for part in _wire(edges, layout)),
            *(part for node in graph.nodes for part in _box(node, layout)),
            "</svg>",
        ]
    )
