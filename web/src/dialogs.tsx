import { useLayoutEffect, useRef, type ReactNode } from "react";
import type { Answered } from "./api";
import { runJob } from "./jobs";
import { Freshness } from "./shared";
import type { Deployed } from "./types";

export function Dialog(props: { label: string; isWide?: boolean; onClose: () => void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [opener, shown] = [document.activeElement as HTMLElement | null, dialog.current!];
    shown.showModal();
    return () => (shown.close(), opener?.focus());
  }, []);
  return (
    <dialog
      ref={dialog}
      className={props.isWide ? "wide" : ""}
      aria-label={props.label}
      onClose={props.onClose}
    >
      {props.children}
    </dialog>
  );
}

interface ConfirmProps {
  title: string;
  /** On the button. */
  verb: string;
  deployed: Deployed;
  /** The question whose answer the dialog shows, if it asks one. */
  asked?: Answered<unknown>;
  isPossible?: boolean;
  isWide?: boolean;
  work: () => Promise<string>;
  show?: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** Says where something will happen and to what, and then does it as a job. */
export function Confirm(props: ConfirmProps) {
  const { title, verb, deployed, asked, isPossible = true, isWide, work, show, onClose, children } = props;
  const isKnown = !asked || (asked.answer !== undefined && !asked.error);
  return (
    <Dialog label={title} isWide={isWide} onClose={onClose}>
      <header>
        <h2>{title}</h2>
      </header>
      <div className="plan">
        <dl className="facts">
          <dt>Cluster</dt>
          <dd>{deployed.context}</dd>
          <dt>Namespace</dt>
          <dd>{deployed.namespace}</dd>
          <dt>Application</dt>
          <dd>{deployed.name}</dd>
        </dl>
        {asked && <Freshness of={asked} />}
        {isKnown && children}
      </div>
      <footer>
        <button onClick={onClose}>Cancel</button>
        <button
          className="primary"
          disabled={!isKnown || !isPossible}
          onClick={() => (onClose(), void runJob(title, deployed, work, show))}
        >
          {verb}
        </button>
      </footer>
    </Dialog>
  );
}
