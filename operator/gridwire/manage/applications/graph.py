"""An application's wiring as a graph, and that as Mermaid or SVG."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gridwire.compiler.topology import ToNetwork, Topology, ToServers


class Node(NamedTuple):
    kind: Literal["member", "network", "outside"]
    title: str
    caption: str


class Edge(NamedTuple):
    source: Node
    target: Node
    label: str


@dataclass(slots=True)
class Graph:
    title: str
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


def graph_of(topology: Topology) -> Graph:
    """Replicas share a node."""
    members = {
        group: Node(
            "member", group.path, group.definition.name + f" \u00d7{group.replicas}" * (group.replicas != 1)
        )
        for group in sorted(topology.groups, key=lambda group: (-group.level, group.path))
    }
    edges = [
        Edge(Node("outside", each.name, each.expose.type), members[end.group], end.name)
        for each in topology.endpoints
        for end in each.ends
    ]
    for end, link in topology.links.items():
        source = members[end.group]
        if isinstance(link, ToServers):
            edges += [Edge(source, members[each.group], f"{end.name} → {each.name}") for each in link.ends]
        elif isinstance(link, ToNetwork):
            edges.append(Edge(source, Node("network", link.path, link.network.subnet or "network"), end.name))
        else:
            edges.append(
                Edge(source, Node("outside", link.remote.host, f"port {link.remote.port}"), end.name)
            )
    nodes = dict.fromkeys([*members.values(), *(node for edge in edges for node in edge[:2])])
    return Graph(topology.names.application, list(nodes), edges)


_SHAPES = {"member": '["{}"]', "network": '{{{{"{}"}}}}', "outside": '(["{}"])'}


def mermaid(graph: Graph) -> str:
    """The model allows no name with a quote or an angle bracket in it."""
    ids = {node: f"n{number}" for number, node in enumerate(graph.nodes)}
    return "\n".join(
        [
            "flowchart LR",
            *(
                f"  {ids[node]}{_SHAPES[node.kind].format(f'{node.title}<br>{node.caption}')}"
                for node in graph.nodes
            ),
            *(f'  {ids[edge.source]} -->|"{edge.label}"| {ids[edge.target]}' for edge in graph.edges),
        ]
    )


_LOOKS = {
    "member": {"shape": "box", "fillcolor": "#e6f0fa", "color": "#2f6fab"},
    "network": {"shape": "hexagon", "fillcolor": "#eef7e8", "color": "#4c8a2f"},
    "outside": {"shape": "ellipse", "fillcolor": "#f5f5f5", "color": "#7b8794"},
}


def svg(graph: Graph) -> str:
    """Clients on the left, their servers on the right."""
    import pygraphviz

    drawing = pygraphviz.AGraph(name=graph.title, directed=True, strict=False, rankdir="LR")
    drawing.node_attr.update(style="filled", fontname="monospace", fontsize=11)
    drawing.edge_attr.update(color="#7b8794", fontname="monospace", fontsize=9)
    ids = {node: f"n{number}" for number, node in enumerate(graph.nodes)}
    for node in graph.nodes:
        drawing.add_node(ids[node], label=rf"{node.title}\n{node.caption}", **_LOOKS[node.kind])
    for edge in graph.edges:
        drawing.add_edge(ids[edge.source], ids[edge.target], label=edge.label)
    return str(drawing.draw(format="svg", prog="dot").decode())
