// Native controls, so that every form works by keyboard.
import { createContext, useContext, useEffect, useId, useRef, useState, type ReactNode } from "react";

const FieldId = createContext("");

interface FieldProps {
  label: string;
  help?: string;
  faults?: string[];
  children: ReactNode;
}

export function Field({ label, help, faults = [], children }: FieldProps) {
  const id = useId();
  return (
    <div className={faults.length ? "field faulty" : "field"}>
      <label htmlFor={id}>{label}</label>
      <div className="controls">
        <FieldId value={id}>{children}</FieldId>
      </div>
      <div id={`${id}-help`} className="help">
        {faults.map((fault) => (
          <p key={fault} className="error">
            {fault}
          </p>
        ))}
        {help && <p>{help}</p>}
      </div>
    </div>
  );
}

/** A control with no label of its own is the one that its field's label is for. */
function useNaming(label?: string) {
  const id = useContext(FieldId);
  return label ? { "aria-label": label } : { id, "aria-describedby": `${id}-help` };
}

interface TextProps {
  value: string;
  onCommit: (text: string) => void;
  label?: string;
  placeholder?: string;
  suggestions?: string[];
  isLong?: boolean;
}

/** Commits on Enter or on leaving, so that one edit is one step of Undo. Escape takes it back. */
export function TextInput({ value, onCommit, label, placeholder, suggestions, isLong }: TextProps) {
  const [typed, setTyped] = useState<string>();
  const listId = useId();
  const Control = isLong || value.includes("\n") ? "textarea" : "input";
  const commit = () => {
    setTyped(undefined);
    if (typed !== undefined && typed !== value) onCommit(typed);
  };
  return (
    <>
      <Control
        {...useNaming(label)}
        value={typed ?? value}
        data-typing={typed !== undefined || undefined}
        placeholder={placeholder}
        list={suggestions && listId}
        spellCheck={false}
        autoComplete="off"
        onChange={(event) => setTyped(event.target.value)}
        onBlur={commit}
        onKeyDown={({ key }) => {
          if (key === "Enter" && Control === "input") commit();
          if (key === "Escape") setTyped(undefined);
        }}
      />
      {suggestions && (
        <datalist id={listId}>
          {suggestions.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
    </>
  );
}

export type Option = readonly [value: string, label: string];

/** Arrow keys only look through the options. As in a text field, Enter or leaving commits, and Escape takes it back. */
export function Choice(props: {
  value: string;
  options: Option[];
  onChoose: (value: string) => void;
  label?: string;
}) {
  const { value, options, onChoose, label } = props;
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  const [browsed, setBrowsed] = useState<string>();
  const isKeyDown = useRef(false);
  const commit = (chosen = browsed) => {
    setBrowsed(undefined);
    if (chosen !== undefined && chosen !== value) onChoose(chosen);
  };
  return (
    <select
      {...useNaming(label)}
      value={browsed ?? value}
      data-typing={browsed !== undefined || undefined}
      onChange={({ target }) => (isKeyDown.current ? setBrowsed : commit)(target.value)}
      onBlur={() => commit()}
      onKeyUp={() => (isKeyDown.current = false)}
      onPointerDown={() => (isKeyDown.current = false)}
      onKeyDown={(event) => {
        // Keys that open the list, where a choice is final, are not browsing.
        isKeyDown.current = !event.altKey && !["Enter", " ", "Tab", "F4"].includes(event.key);
        if (browsed === undefined || !["Enter", "Escape"].includes(event.key)) return;
        event.preventDefault();
        commit(event.key === "Enter" ? browsed : value);
      }}
    >
      {all.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface SectionProps {
  title: string;
  /** A word on what is inside, for while it is shut. */
  note?: string;
  isOpen?: boolean;
  /** A fault opens it. */
  isFaulty?: boolean;
  children: ReactNode;
}

export function Section({ title, note, isOpen = true, isFaulty = false, children }: SectionProps) {
  const [open, setOpen] = useState(isOpen || isFaulty);
  useEffect(() => void (isFaulty && setOpen(true)), [isFaulty]);
  return (
    <details className="section" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {title} {!open && note && <small>{note}</small>}
      </summary>
      {open && children}
    </details>
  );
}

export function Adder({ what, onAdd }: { what: string; onAdd: (name: string) => void }) {
  const [name, setName] = useState("");
  return (
    <form
      className="controls adder"
      onSubmit={(event) => {
        event.preventDefault();
        onAdd(name.trim());
        setName("");
      }}
    >
      <input
        aria-label={`New ${what}`}
        placeholder={`New ${what}`}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <button disabled={!name.trim()} aria-label={`Add ${what}`}>
        Add
      </button>
    </form>
  );
}

export function RemoveButton({ what, onRemove }: { what: string; onRemove: () => void }) {
  return (
    <button className="quiet" aria-label={`Remove ${what}`} title={`Remove ${what}`} onClick={onRemove}>
      ✕
    </button>
  );
}
