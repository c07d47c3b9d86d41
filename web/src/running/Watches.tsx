// Each watch of a member against the marks of its service levels. The cluster keeps no history, so the page does.
import { useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import { useCall } from "../api";
import { own } from "../manifest/data";
import { Freshness } from "../shared";
import type { Deployed, Group, Sample, Sla } from "../types";

const SAMPLE_SECONDS = 5;
const KEPT_SAMPLES = 360;
const SHORTEST_SPAN = 60;
const HEIGHT = 132;
// These read on both themes.
const COLOURS = ["#3b82f6", "#12a594", "#a06bf0", "#d6409f", "#7c9a1e", "#0ea5c6"];
const [AXIS, GRID] = ["#808a99", "#808a9926"];
const MARKS = { high: "#e5484d", low: "#c98a04" };
const UNITS: Record<string, string> = {
  cpu: "%",
  memory: "%",
  disk: "%",
  request_rate: "per second",
  response_time: "seconds",
};

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
/** Three digits, but never fewer than the whole number has. */
const EXACT = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

type History = { time: number; samples: Sample[] }[];
const histories = new Map<string, History>();

export function Watches({ deployed, member, group }: { deployed: Deployed; member: string; group?: Group }) {
  const args = { ...deployed, member };
  const key = JSON.stringify(args);
  const asked = useCall("watches", group?.isSealed ? null : args, SAMPLE_SECONDS);
  const { answer } = asked;
  const [, redraw] = useState<History>();
  useEffect(() => {
    if (!answer) return;
    const [earlier, time] = [(histories.get(key) ?? []).slice(-KEPT_SAMPLES), Date.now() / 1000];
    // Nothing is known of the time in which nobody looked, so the lines break there.
    const last = earlier.at(-1)?.time ?? time;
    const gap = time - last > 2 * SAMPLE_SECONDS ? [{ time: last + SAMPLE_SECONDS, samples: [] }] : [];
    histories.set(key, [...earlier, ...gap, { time, samples: answer.samples }]);
    redraw(histories.get(key));
  }, [answer]);

  const history = histories.get(key) ?? [];
  const samples = history.flatMap((each) => each.samples);
  const instances = [...new Set(samples.map((sample) => sample.instance))];
  const measured = samples.flatMap((sample) => Object.keys(sample.metrics));
  const slas = group?.slas ?? [];
  const metrics = measured.length ? [...new Set([...slas.map((sla) => sla.metric), ...measured])] : [];
  const waiting = answer?.count === 0 ? `No instance of ${member} runs.` : "Waiting for a first sample…";
  return (
    <div className="panel" role="region" aria-label="Watches" tabIndex={0}>
      {!group?.isSealed && <Freshness of={asked} />}
      {!metrics.length && (
        <p className="help">{group?.isSealed ? "A sealed guest has no watches." : waiting}</p>
      )}
      <p className="legend">
        {metrics.length > 0 &&
          instances.map((instance, index) => (
            <span key={instance}>
              <i className="dot" style={{ background: COLOURS[index % COLOURS.length] }} /> {instance}
            </span>
          ))}
        {answer &&
          answer.count > answer.samples.length &&
          `The first ${answer.samples.length} of ${answer.count} replicas`}
      </p>
      <div className="plots">
        {metrics.map((metric) => (
          <Plot
            key={`${key} ${metric}`}
            {...{ metric, history, instances }}
            slas={slas.filter((sla) => sla.metric === metric)}
          />
        ))}
      </div>
      {answer?.samples.map(
        ({ instance, problem }) =>
          problem && (
            <p key={instance} className="help">
              {instance}: {problem}
            </p>
          ),
      )}
    </div>
  );
}

function Plot({
  metric,
  history,
  instances,
  slas,
}: {
  metric: string;
  history: History;
  instances: string[];
  slas: Sla[];
}) {
  const host = useRef<HTMLDivElement>(null);
  const marks = slas.flatMap((sla) =>
    (["low", "high"] as const).flatMap((side) =>
      sla[side] === null ? [] : { side, value: sla[side], handler: sla.handler },
    ),
  );
  const lines = instances.map((name) =>
    history.map(
      ({ samples }) => own(samples.find(({ instance }) => instance === name)?.metrics, metric) ?? null,
    ),
  );
  useEffect(() => {
    const end = history.at(-1)!.time;
    const span: [number, number] = [Math.min(history[0]!.time, end - SHORTEST_SPAN), end];
    const axis = {
      stroke: AXIS,
      grid: { stroke: GRID, width: 1 },
      ticks: { show: false },
      font: "11px system-ui, sans-serif",
      gap: 3,
    };
    const clock = (seconds: number) => new Date(seconds * 1000).toTimeString().slice(0, 8);
    const options: uPlot.Options = {
      width: host.current!.clientWidth,
      height: HEIGHT,
      padding: [8, 28, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { range: span },
        y: { range: (_, min, max) => [Math.min(0, min), max > 0 ? max * 1.12 : 1] },
      },
      axes: [
        { ...axis, size: 22, space: 70, values: (_, ticks) => ticks.map(clock) },
        { ...axis, size: 52, space: 22, values: (_, ticks) => ticks.map(COMPACT.format) },
      ],
      series: [
        {},
        ...instances.map((_, index) => ({
          stroke: COLOURS[index % COLOURS.length],
          width: 1.75,
          points: { size: 4 },
        })),
        ...marks.map(({ side }) => ({ stroke: MARKS[side], dash: [5, 4], points: { show: false } })),
      ],
    };
    // A point before the first sample takes the marks to the edge.
    const times = [span[0] - 1, ...history.map(({ time }) => time)];
    const data = [
      times,
      ...lines.map((line) => [null, ...line]),
      ...marks.map(({ value }) => times.map(() => value)),
    ];
    const plot = new uPlot(options, data as uPlot.AlignedData, host.current!);
    return () => plot.destroy();
  }, [history, JSON.stringify(marks)]);
  const latest = lines.flatMap((line) => line.at(-1) ?? []);
  const mean = latest.length
    ? EXACT.format(latest.reduce((sum, value) => sum + value) / latest.length)
    : "no value";
  return (
    <figure>
      <figcaption>
        <strong>{metric}</strong>
        <span className="muted">
          {latest.length > 1 && "mean "}
          {mean} {own(UNITS, metric)}
        </span>
        {marks.map(({ side, value, handler }, index) => (
          <small key={index} style={{ color: MARKS[side] }} title={`Handler: ${handler}`}>
            {side} {value}
          </small>
        ))}
      </figcaption>
      <div ref={host} />
    </figure>
  );
}
