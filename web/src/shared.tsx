import { Component, type ReactNode } from "react";
import type { Tone } from "./types";

export const plural = (count: number, what: string) => `${count} ${what}${count === 1 ? "" : "s"}`;

export function Pill({ tone, children }: { tone: Tone; children: ReactNode }) {
  return <span className={`pill ${tone}`}>{children}</span>;
}

export function Problem({ error }: { error?: string | null }) {
  return error ? (
    <p className="banner bad" role="alert">
      {error}
    </p>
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
