import { useLayoutEffect, useRef } from "react";
import { useCall } from "../api";
import { Pill, Problem } from "../shared";
import type { Deployed, Line } from "../types";

/** Colour and cursor codes, and other characters that only a terminal has a use for. */
const CONTROLS = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b.|[\x00-\x08\x0b-\x1f\x7f]/g;
const USAGE_COLUMNS = {
  running_minutes: "Minutes run",
  cpu_core_hours: "CPU core-hours",
  memory_gib_hours: "Memory GiB-hours",
  storage_gib_hours: "Storage GiB-hours",
  network_gib: "Network GiB",
};

export function Events({ deployed }: { deployed: Deployed }) {
  const { answer, error } = useCall("events", deployed, 2);
  return (
    <div className="panel" role="region" aria-label="Events" tabIndex={0}>
      <Problem error={error} />
      {answer?.length === 0 && <p className="help">No recent Events.</p>}
      <table>
        <tbody>
          {answer?.map(({ time, type, reason, message, count }, index) => (
            <tr key={index}>
              <td className="muted" title={time}>
                {new Date(time).toLocaleTimeString()}
              </td>
              <td>
                <Pill tone={type === "Warning" ? "bad" : "off"}>{reason}</Pill>
              </td>
              <td className="wide">
                {message} {count > 1 && <span className="count">×{count}</span>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Usage({ deployed }: { deployed: Deployed }) {
  const { answer, error } = useCall("usage", deployed, 10);
  const lines = answer ?? [];
  const columns = Object.keys(USAGE_COLUMNS) as (keyof typeof USAGE_COLUMNS)[];
  const row = (title: string, of: Line[]) => (
    <tr key={title}>
      <td>{title}</td>
      {columns.map((column) => (
        <td key={column}>
          {of.reduce((sum, line) => sum + line[column], 0).toFixed(column === "running_minutes" ? 1 : 3)}
        </td>
      ))}
    </tr>
  );
  return (
    <div className="panel" role="region" aria-label="Usage" tabIndex={0}>
      <Problem error={error} />
      {answer && !lines.length && <p className="help">Nothing has been recorded yet.</p>}
      {lines.length > 0 && (
        <table className="figures">
          <thead>
            <tr>
              {["Instance or volume", ...Object.values(USAGE_COLUMNS)].map((title) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>{lines.map((line) => row(line.instance, [line]))}</tbody>
          <tfoot>{row("Total", lines)}</tfoot>
        </table>
      )}
    </div>
  );
}

export function SerialLog({ deployed, instance }: { deployed: Deployed; instance: string }) {
  const { answer, error } = useCall("serial_log", { ...deployed, instance }, 2);
  const panel = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) panel.current!.scrollTop = panel.current!.scrollHeight;
  }, [answer]);
  return (
    <div
      ref={panel}
      className="panel"
      role="region"
      aria-label="Serial log"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {answer === "" && <p className="help">The guest has written nothing to its serial port.</p>}
      <pre className="log">{answer?.replace(CONTROLS, "")}</pre>
      <Problem error={error} />
    </div>
  );
}
