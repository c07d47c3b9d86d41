// ELK places the boxes and routes the wires. Positions are never stored: a manifest has no use for them.
import ELK, { type ElkNode, type ElkPoint } from "elkjs/lib/elk-api";
import { useEffect, useMemo, useState } from "react";
import { messageOf } from "../api";
import { notify } from "../store";
import type { Graph } from "./graph";

// Started with the page, so that it is ready by the time there is something to draw.
const elk = new ELK({ workerFactory: () => new Worker("layout-worker.js"), algorithms: ["layered"] });
export const LARGE = 40;

export interface Layout {
  graph: Graph;
  width: number;
  height: number;
  positions: Map<string, ElkPoint>;
  routes: Map<string, ElkPoint[]>;
}

function problemOf({ boxes, wires }: Graph): ElkNode {
  const isLarge = boxes.length > LARGE;
  return {
    id: "root",
    layoutOptions: {
      algorithm: "layered",
      direction: "RIGHT",
      padding: "[top=0,left=0,bottom=0,right=0]",
      aspectRatio: "1.7",
      "spacing.nodeNode": "32",
      "spacing.componentComponent": "44",
      "spacing.edgeNode": "18",
      "layered.spacing.nodeNodeBetweenLayers": "44",
      "layered.spacing.edgeNodeBetweenLayers": "20",
      "layered.thoroughness": isLarge ? "1" : "7",
      "layered.nodePlacement.strategy": isLarge ? "BRANDES_KOEPF" : "NETWORK_SIMPLEX",
    },
    children: boxes.map(({ id, width, height, ports }) => ({
      id,
      width,
      height,
      layoutOptions: { portConstraints: "FIXED_POS" },
      ports: ports.map((port) => ({
        id: `${id} ${port.id}`,
        x: port.side === "left" ? 0 : width,
        y: port.y,
      })),
    })),
    edges: wires.map(({ id, from, to }) => ({
      id: `wire ${id}`,
      sources: [from.join(" ")],
      targets: [to.join(" ")],
    })),
  };
}

/** While a new shape is being laid out, the last one stays on show. */
export function useLayout(graph: Graph): Layout | undefined {
  const shape = useMemo(() => JSON.stringify(problemOf(graph)), [graph]);
  const [solved, setSolved] = useState<Layout & { shape: string }>();
  useEffect(() => {
    let isWanted = true;
    elk.layout(JSON.parse(shape) as ElkNode).then(
      ({ children = [], edges = [], width = 0, height = 0 }) => {
        const positions = new Map(children.map(({ id, x = 0, y = 0 }) => [id, { x, y }]));
        const routes = new Map(
          edges.map(({ id, sections = [] }) => [
            id.slice("wire ".length),
            sections.flatMap((each) => [each.startPoint, ...(each.bendPoints ?? []), each.endPoint]),
          ]),
        );
        if (isWanted) setSolved({ shape, graph, width, height, positions, routes });
      },
      (error) => notify(`The boxes could not be laid out: ${messageOf(error)}`, true),
    );
    return () => void (isWanted = false);
  }, [shape]);
  return useMemo(() => (solved?.shape === shape ? { ...solved, graph } : solved), [solved, shape, graph]);
}
