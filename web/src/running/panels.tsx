import type { ReactNode } from "react";
import { isStale, useCall, type Answered } from "../api";
import { Freshness, inPageWords, Pill } from "../shared";
import type { Deployed, Instance, Line } from "../types";
import { mentions } from "./instances";

const USAGE_COLUMNS = {
  running_minutes: "Minutes run",
  cpu_core_hours: "CPU core-hours",
  memory_gib_hours: "Memory GiB-hours",
  storage_gib_hours: "Storage GiB-hours",
  network_gib: "Network GiB",
};

/** `only` narrows a panel to the selection. */
interface Props {
  deployed: Deployed;
  only?: Instance[];
}

export function Panel(props: { label: string; asked?: Answered<unknown>; children: ReactNode }) {
  const { label, asked, children } = props;
  return (
    <div
      className={asked && isStale(asked) ? "panel stale" : "panel"}
      role="region"
      aria-label={label}
      tabIndex={0}
    >
      {asked && <Freshness of={asked} />}
      {children}
    </div>
  );
}

export function Events({ deployed, only }: Props) {
  const asked = useCall("events", deployed, 2);
  const answer = asked.answer?.filter(({ message }) => !only || mentions(message, only));
  return (
    <Panel label="Events" asked={asked}>
      {answer?.length === 0 && <p className="help">No recent Events{only && " name the selection"}.</p>}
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
                {inPageWords(message)} {count > 1 && <span className="count">×{count}</span>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}

export function Usage({ deployed, only }: Props) {
  const asked = useCall("usage", deployed, 10);
  const { answer } = asked;
  const lines = answer?.filter(({ instance }) => !only || mentions(instance, only)) ?? [];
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
    <Panel label="Usage" asked={asked}>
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
    </Panel>
  );
}
