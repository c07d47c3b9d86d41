// How boxes and wires look.
import {
  BaseEdge,
  EdgeLabelRenderer,
  getBezierPath,
  Handle,
  Position,
  useConnection,
  type ConnectionLineComponentProps,
  type Edge,
  type EdgeProps,
  type Node,
  type NodeProps,
  type XYPosition,
} from "@xyflow/react";
import { createContext, memo, useContext, type ReactNode } from "react";
import type { Scope } from "../manifest/scope";
import type { Fault } from "../types";
import { ROW_HEIGHT, type Box, type Port, type Wire } from "./graph";
import { propose, type End } from "./wiring";

export type BoxNode = Node<{ box: Box; isDetailed: boolean }, "box">;
export type WireEdge = Edge<{ wire: Wire; route: XYPosition[] }, "wire">;

export const ScopeContext = createContext<Scope>(null!);
export const FooterContext = createContext<((member: string) => ReactNode) | undefined>(undefined);
export const SIDES = { left: Position.Left, right: Position.Right };
const CORNER = 8;

function FaultMark({ faults }: { faults: Fault[] }) {
  const text = faults.map((fault) => fault.message).join("\n");
  return (
    <span className="fault-mark" role="img" aria-label={text} title={text}>
      {faults.length > 1 ? faults.length : "!"}
    </span>
  );
}

function Socket({ box, port, isConnectable }: { box: Box; port: Port; isConnectable: boolean }) {
  const scope = useContext(ScopeContext);
  const fit = useConnection(({ fromHandle }) => {
    if (!fromHandle || (fromHandle.nodeId === box.id && fromHandle.id === port.id)) return "";
    return "refused" in propose(scope, [fromHandle.nodeId, fromHandle.id], [box.id, port.id])
      ? "misfit"
      : "fit";
  });
  const fault = port.faults?.map(({ message }) => message).join("\n");
  const style = { top: port.y - ROW_HEIGHT / 2, height: ROW_HEIGHT };
  return (
    <div
      className={`port ${port.side} ${fit} ${fault ? "faulty" : ""}`}
      style={style}
      title={fault || port.hint}
    >
      <Handle type="source" id={port.id} position={SIDES[port.side]} isConnectable={isConnectable} />
      {port.label} <small>{port.protocol}</small>
    </div>
  );
}

function Footer({ member }: { member: string }) {
  return useContext(FooterContext)?.(member);
}

export const BoxView = memo(function BoxView({
  data: { box, isDetailed },
  isConnectable,
}: NodeProps<BoxNode>) {
  return (
    <div className={`box ${box.shape} ${box.faults.length ? "faulty" : ""}`}>
      <div className="box-head">
        <strong>{box.title}</strong>
        {box.count && <span className="count">{box.count}</span>}
        <small>{box.subtitle}</small>
      </div>
      {/* The library draws a wire only between boxes that have a handle. */}
      {!isDetailed && <Handle type="source" position={Position.Right} isConnectable={false} />}
      {isDetailed &&
        box.ports.map((port) => <Socket key={port.id} box={box} port={port} isConnectable={isConnectable} />)}
      {box.shape !== "tag" && <Footer member={box.title} />}
      {box.faults.length > 0 && <FaultMark faults={box.faults} />}
    </div>
  );
});

function roundedPath(route: XYPosition[]): string {
  const toward = (from: XYPosition, to: XYPosition) => {
    const share = Math.min(0.5, CORNER / Math.hypot(to.x - from.x, to.y - from.y));
    return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
  };
  const steps = route.map((point, index) => {
    const [before, after] = [route[index - 1], route[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
    return `L${toward(point, before)} Q${point.x} ${point.y} ${toward(point, after)}`;
  });
  return steps.join(" ");
}

export const WireView = memo(function WireView({ data }: EdgeProps<WireEdge>) {
  const { wire, route } = data!;
  const [start, next, end] = [route[0], route[1], route.at(-1)];
  if (!start || !next || !end) return null;
  return (
    <g className={wire.faults.length ? "wire faulty" : "wire"}>
      <BaseEdge path={roundedPath(route)} />
      <path className="arrow" d={`M${end.x - 5} ${end.y} l-8 -4.5 v9 z`} />
      {wire.faults.length > 0 && (
        <EdgeLabelRenderer>
          <div className="wire-mark" style={{ left: (start.x + next.x) / 2, top: start.y }}>
            <FaultMark faults={wire.faults} />
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  );
});

/** The wire in the user's hand. Over a port that it does not fit, it says why. */
export function DraggedWire(drag: ConnectionLineComponentProps) {
  const scope = useContext(ScopeContext);
  const { fromHandle, toHandle, fromX, fromY, toX, toY } = drag;
  const from: End = [fromHandle.nodeId, fromHandle.id];
  const isOver = toHandle && (toHandle.nodeId !== from[0] || toHandle.id !== from[1]);
  const proposal = isOver ? propose(scope, from, [toHandle.nodeId, toHandle.id]) : undefined;
  const refused = proposal && "refused" in proposal ? proposal.refused : undefined;
  const [path] = getBezierPath({
    ...{ sourceX: fromX, sourceY: fromY, sourcePosition: drag.fromPosition },
    ...{ targetX: toX, targetY: toY, targetPosition: drag.toPosition },
  });
  return (
    <g className={refused ? "dragged refused" : "dragged"}>
      <path d={path} />
      {refused && (
        <foreignObject x={toX - 200} y={toY + 16} width={400} height={60}>
          <p>{refused}</p>
        </foreignObject>
      )}
    </g>
  );
}
