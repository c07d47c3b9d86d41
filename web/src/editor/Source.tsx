import { defaultKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorView, keymap, lineNumbers, type ViewUpdate } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useLayoutEffect, useRef, useState } from "react";
import { changesBetween, type Span } from "../manifest/hunks";
import { readManifest } from "../manifest/manifest";
import { newlineAt, spliced, type Splice } from "../manifest/splicing";
import { notify, setText, useStore } from "../store";
import { Faults } from "./Faults";
import { forgetTyping, fromStore, masking, setMasks } from "./masking";

// The editor counts every line break as one character, and the text keeps those that its author wrote.
const withoutReturns = (text: string) => text.replace(/\r\n?/g, "\n");
const inView = (text: string, offset: number) => withoutReturns(text.slice(0, offset)).length;
function inText(text: string, position: number): number {
  for (const { index } of text.matchAll(/\r\n/g)) if (index < position) position++;
  return position;
}

function takeTyping(update: ViewUpdate): void {
  if (!update.docChanged || update.transactions.some((each) => each.annotation(fromStore))) return;
  const { text } = useStore.getState();
  const typed: Splice[] = [];
  update.changes.iterChanges((from, to, _from, _to, inserted) => {
    const start = inText(text, from);
    typed.push([start, inText(text, to), inserted.toString().replaceAll("\n", newlineAt(text, start))]);
  });
  setText(readManifest(spliced(text, typed)), { typed });
}

function showText(view: EditorView, text: string, secrets: Span[]): void {
  const [shown, wanted] = [view.state.doc.toString(), withoutReturns(text)];
  const changes =
    shown === wanted ? [] : changesBetween(shown, wanted).map(([from, to, insert]) => ({ from, to, insert }));
  view.dispatch({
    changes,
    effects: setMasks.of(secrets.map(([from, to]) => [inView(text, from), inView(text, to)])),
    annotations: fromStore.of(true),
    ...(changes[0] && shown && { selection: { anchor: changes[0].from }, scrollIntoView: true }),
  });
}

export default function Source() {
  const secrets = useStore((state) => state.secrets);
  const [isRevealed, setRevealed] = useState(false);
  return (
    <main className="stack">
      {Boolean(secrets?.length) && (
        <p className="banner controls">
          <span className="spacer">
            {isRevealed
              ? "Secret values are in sight."
              : "Secret values are masked here, and stay in the file as they are."}
          </span>
          <button onClick={() => setRevealed(!isRevealed)}>
            {isRevealed ? "Mask secrets" : "Show secrets"}
          </button>
        </p>
      )}
      {secrets || isRevealed ? (
        <Text isRevealed={isRevealed} />
      ) : (
        <div className="empty">
          <p>This is not valid YAML, so any secret values in it cannot be found and masked.</p>
          <button onClick={() => setRevealed(true)}>Show it unmasked</button>
        </div>
      )}
      <Faults />
    </main>
  );
}

function Text({ isRevealed }: { isRevealed: boolean }) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const { text, secrets, analysis, wanted } = useStore();
  const lineOf = (number: number) =>
    view.current!.state.doc.line(Math.min(number, view.current!.state.doc.lines));
  useLayoutEffect(() => {
    // It has no history of its own: one Undo serves the source and the canvas.
    view.current = new EditorView({
      parent: host.current!,
      extensions: [
        lintGutter(),
        lineNumbers(),
        yaml(),
        syntaxHighlighting(classHighlighter),
        keymap.of([...defaultKeymap, ...searchKeymap]),
        masking(() =>
          notify("That would change a secret value unseen. Choose Show secrets to edit it.", true),
        ),
        EditorView.contentAttributes.of({ "aria-label": "YAML source" }),
        EditorView.updateListener.of(takeTyping),
      ],
    });
    return () => view.current!.destroy();
  }, []);
  useLayoutEffect(() => view.current!.dispatch({ effects: forgetTyping.of(null) }), [isRevealed]);
  useLayoutEffect(() => {
    const latest = useStore.getState();
    showText(view.current!, latest.text, (!isRevealed && latest.secrets) || []);
  }, [text, secrets, isRevealed]);
  useLayoutEffect(() => {
    const diagnostics = analysis.faults.flatMap(({ line, message }): Diagnostic[] => {
      if (!line) return [];
      const { from, to, text } = lineOf(line);
      return [{ from: to - text.trimStart().length || from, to, severity: "error", message }];
    });
    view.current!.dispatch(setDiagnostics(view.current!.state, diagnostics));
  }, [analysis.faults]);
  useLayoutEffect(() => {
    if (!wanted) return;
    const { from } = lineOf(wanted.line);
    view.current!.dispatch({
      selection: { anchor: from },
      effects: EditorView.scrollIntoView(from, { y: "center" }),
    });
    view.current!.focus();
    useStore.setState({ wanted: undefined });
  }, [wanted]);
  return <div className="source" ref={host} />;
}
