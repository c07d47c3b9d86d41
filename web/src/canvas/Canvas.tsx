import {
  Background,
  ConnectionMode,
  Controls,
  getViewportForBounds,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useUpdateNodeInternals,
  useStore as useFlowStore,
  type Connection,
  type EdgeChange,
  type NodeChange,
} from "@xyflow/react";
import { useEffect, useLayoutEffect, useMemo, type ReactNode } from "react";
import { namesIn } from "../manifest/edits";
import type { Scope } from "../manifest/scope";
import { select, useStore } from "../store";
import type { Data } from "../types";
import { graphOf, pathOf } from "./graph";
import { LARGE, useLayout } from "./layout";
import { BoxView, DraggedWire, FooterContext, ScopeContext, SIDES, WireView } from "./parts";
import type { BoxNode, WireEdge } from "./parts";
import { propose } from "./wiring";

const NODE_TYPES = { box: BoxView };
const EDGE_TYPES = { wire: WireView };
const ADDING_KEYS = ["Shift", "Control", "Meta"];
const MIN_ZOOM = 0.05;
const LEGIBLE_ZOOM = 0.35;
const FAR_AWAY = { x: 0, y: 0, zoom: MIN_ZOOM };
const FITTED = { maxZoom: 1.15, padding: 0.08 };

interface Props {
  scopes: Scope[];
  onConnect?: (from: string, destination: Data) => void;
  footer?: (member: string) => ReactNode;
  children?: ReactNode;
}

export function enter(scopes: Scope[], member: string): void {
  useStore.setState({
    trail: [...scopes.slice(1).map((each) => each.title), member],
    selection: [],
    instance: "",
  });
}

/** The library unselects only what it shows, so what it does not show yet, such as a box just renamed, goes too. */
function applySelection(
  changes: (NodeChange<BoxNode> | EdgeChange<WireEdge>)[],
  shown: { id: string }[],
): void {
  const picks = changes.filter((change) => change.type === "select");
  const selection = new Set(
    useStore.getState().selection.filter((id) => shown.some((each) => each.id === id)),
  );
  for (const { id, selected } of picks) selection[selected ? "add" : "delete"](id);
  if (picks.length) select(...selection);
}

function Drawing({ scopes, onConnect, footer }: Props) {
  const scope = scopes.at(-1)!;
  const hasFooters = Boolean(footer);
  const layout = useLayout(useMemo(() => graphOf(scope, hasFooters), [scope, hasFooters]));
  const selection = useStore((state) => state.selection);

  // Terminals are most of the cost of a large drawing, so they wait until they are big enough to read.
  const isLarge = (layout?.graph.boxes.length ?? 0) > LARGE;
  const isDetailed = useFlowStore((flow) => !isLarge || flow.transform[2] >= LEGIBLE_ZOOM);
  const findHandles = useUpdateNodeInternals();
  useEffect(() => {
    if (layout && isLarge && isDetailed) findHandles(layout.graph.boxes.map((box) => box.id));
  }, [isDetailed]);

  const nodes = useMemo(() => {
    return (layout?.graph.boxes ?? []).map((box): BoxNode => {
      const { id, width, height, ports } = box;
      // Sizes are known, so nothing waits for the browser to measure.
      const handles = ports.map(({ id, side, y }) => {
        const place = { x: side === "left" ? -5 : width - 5, y: y - 5, width: 10, height: 10 };
        return { id, type: "source" as const, position: SIDES[side], ...place };
      });
      const sizes = { width, height, measured: { width, height }, handles };
      const state = { selected: selection.includes(id), ariaLabel: `${box.title}, ${box.subtitle}` };
      return {
        id,
        type: "box",
        data: { box, isDetailed },
        position: layout!.positions.get(id)!,
        ...sizes,
        ...state,
      };
    });
  }, [layout, selection, isDetailed]);
  const edges = useMemo(() => {
    const boxes = new Set(layout?.graph.boxes.map((box) => box.id));
    return (layout?.graph.wires ?? []).map((wire): WireEdge => {
      const { id, from, to } = wire;
      const ends = { source: from[0], target: to[0] };
      // The wire of a Service or of an outside host is picked through its box.
      const selectable = !hasFooters && !boxes.has(id);
      const state = { selectable, focusable: selectable, selected: selectable && selection.includes(id) };
      const data = { wire, route: layout!.routes.get(id)! };
      return { id, type: "wire", data, ariaLabel: `Wire from ${wire.title}`, ...ends, ...state };
    });
  }, [layout, selection, hasFooters]);

  const { setViewport } = useReactFlow();
  const [paneWidth, paneHeight] = [useFlowStore((flow) => flow.width), useFlowStore((flow) => flow.height)];
  useLayoutEffect(() => {
    if (!layout?.width || !paneWidth) return;
    const bounds = { x: 0, y: 0, width: layout.width, height: layout.height };
    void setViewport(
      getViewportForBounds(bounds, paneWidth, paneHeight, MIN_ZOOM, FITTED.maxZoom, FITTED.padding),
    );
  }, [layout?.width, layout?.height, paneWidth, paneHeight]);

  const proposalOf = (each: Connection | WireEdge) =>
    propose(scope, [each.source, each.sourceHandle], [each.target, each.targetHandle]);
  return (
    <ScopeContext value={scope}>
      <FooterContext value={footer}>
        <ReactFlow
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          onNodesChange={(changes) => applySelection(changes, [...nodes, ...edges])}
          onEdgesChange={(changes) => applySelection(changes, [...nodes, ...edges])}
          onPaneClick={() => select()}
          onNodeDoubleClick={(_, { id, data }) =>
            data.box.shape === "assembly" && enter(scopes, String(pathOf(id)[1]))
          }
          nodesDraggable={false}
          nodesConnectable={Boolean(onConnect)}
          connectionMode={ConnectionMode.Loose}
          connectionLineComponent={DraggedWire}
          isValidConnection={(connection) => !("refused" in proposalOf(connection))}
          onConnect={(connection) => {
            const proposal = proposalOf(connection);
            if ("from" in proposal) onConnect?.(proposal.from, proposal.destination);
          }}
          multiSelectionKeyCode={ADDING_KEYS}
          deleteKeyCode={null}
          zoomOnDoubleClick={false}
          minZoom={MIN_ZOOM}
          defaultViewport={FAR_AWAY}
          attributionPosition="top-right"
        >
          <Background gap={20} />
          <Controls showInteractive={false} fitViewOptions={FITTED} orientation="horizontal" />
        </ReactFlow>
        {!layout && namesIn(scope, "members").length > 0 && <p className="hint">Laying out…</p>}
      </FooterContext>
    </ScopeContext>
  );
}

export function Canvas(props: Props) {
  const { scopes, children } = props;
  const leave = (depth: number) =>
    useStore.setState({
      trail: scopes.slice(1, depth + 1).map((each) => each.title),
      selection: [],
      instance: "",
    });
  return (
    <section className="canvas" aria-label="Canvas">
      <nav className="trail" aria-label="Assemblies">
        {scopes.map((scope, depth) => (
          <button key={depth} onClick={() => leave(depth)} aria-current={depth === scopes.length - 1}>
            {scope.title}
          </button>
        ))}
        {scopes.length > 1 && (
          <small>
            {scopes.at(-1)!.origin}
            {!scopes.at(-1)!.resource && ", read-only"}
          </small>
        )}
      </nav>
      <ReactFlowProvider>
        <Drawing {...props} />
      </ReactFlowProvider>
      {children}
    </section>
  );
}
