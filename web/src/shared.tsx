import { Component, type ReactNode } from "react";
import type { Answered } from "./api";
import type { Target, Tone } from "./types";

const BUTTONS: Record<string, string> = {
  ...{ approve: "approval", start: "Start", stop: "Stop", restart: "Restart", status: "its state" },
  ...{ logs: "Serial log", console: "Console", history: "Revisions", rollback: "Roll back, under Revisions" },
};

/** The operator's messages name commands, for some of which the page has a button. */
export const inPageWords = (message: string) =>
  message.replace(/`gridwire (\w+)[^`]*`/g, (command, verb: string) => BUTTONS[verb] ?? command);

export const placeOf = ({ context, namespace, name }: Target & { name?: string }) =>
  [name, namespace, context].filter(Boolean).join(" in ");

export const plural = (count: number, what: string) => `${count} ${what}${count === 1 ? "" : "s"}`;

export function Pill({ tone, children }: { tone: Tone; children: ReactNode }) {
  return <span className={`pill ${tone}`}>{children}</span>;
}

export function Problem({ error }: { error?: string | null }) {
  return error ? (
    <p className="banner bad" role="alert">
      {inPageWords(error)}
    </p>
  ) : null;
}

/** Says that an answer is awaited, or that the one on show can no longer be trusted. */
export function Freshness({ of: { answer, time, error, isLate } }: { of: Answered<unknown> }) {
  const problem = error ?? (isLate && "The cluster is slow to answer.");
  if (answer !== undefined && problem) {
    return (
      <Problem error={`Stale: this is how it was at ${new Date(time!).toLocaleTimeString()}. ${problem}`} />
    );
  }
  if (error) return <Problem error={error} />;
  return answer === undefined ? (
    <p className="help">{isLate ? "Still waiting for an answer…" : "Loading…"}</p>
  ) : null;
}

interface TabsProps<Name> {
  label: string;
  tabs: [Name, string][];
  current: Name;
  onChoose: (name: Name) => void;
}

export function Tabs<Name extends string>({ label, tabs, current, onChoose }: TabsProps<Name>) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(([name, title]) => (
        <button key={name} aria-current={name === current} onClick={() => onChoose(name)}>
          {title}
        </button>
      ))}
    </nav>
  );
}

/** A view that fails must not take the unsaved text with it. */
export class Fallback extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });
  render() {
    return this.state.error ? (
      <Problem error={`This view failed: ${this.state.error.message}`} />
    ) : (
      this.props.children
    );
  }
}
