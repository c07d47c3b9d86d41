import { defaultKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import type { Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useRef } from "react";
import { isMap, isNode, isScalar, isSeq } from "yaml";
import type { Manifest } from "../manifest/manifest";
import { setText, useStore } from "../store";
import type { Fault } from "../types";
import { Faults } from "./Faults";

/** Where the deepest part of the fault's path that exists is written. */
function offsetOf(
  { origin, path }: Fault,
  { resources, documents }: Manifest,
  text: Text,
): number | undefined {
  const line = /^line (\d+)$/.exec(path);
  if (line) return text.line(Math.min(Number(line[1]), text.lines)).from;
  const resource = resources.find(({ kind, name }) => `${kind}/${name}` === origin);
  if (!resource) return undefined;
  const keys = [...path.matchAll(/\[(.*?)\]|[^.[]+/g)].map((match) => match[1] ?? match[0]);
  let node: unknown = documents[resource.document]!.contents;
  let offset = 0;
  for (const key of [...resource.prefix, ...keys]) {
    const pair = isMap(node)
      ? node.items.find((each) => isScalar(each.key) && String(each.key.value) === key)
      : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const marked = pair?.key ?? node;
    if (isNode(marked)) offset = marked.range?.[0] ?? offset;
  }
  return Math.min(offset, text.length);
}

function replaceText(view: EditorView, text: string): void {
  const shown = view.state.doc.toString();
  if (shown === text) return;
  let from = 0;
  while (from < shown.length && shown[from] === text[from]) from++;
  view.dispatch({
    changes: { from, to: shown.length, insert: text.slice(from) },
    selection: { anchor: from },
    scrollIntoView: true,
  });
}

export function Source() {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const { text, analysis } = useStore();
  useEffect(() => {
    // It has no history of its own: one Undo serves the source and the canvas.
    view.current = new EditorView({
      parent: host.current!,
      doc: useStore.getState().text,
      extensions: [
        lintGutter(),
        lineNumbers(),
        yaml(),
        syntaxHighlighting(classHighlighter),
        keymap.of([...defaultKeymap, ...searchKeymap]),
        EditorView.contentAttributes.of({ "aria-label": "YAML source" }),
        EditorView.updateListener.of(
          (update) => update.docChanged && setText(update.state.doc.toString(), true),
        ),
      ],
    });
    return () => view.current!.destroy();
  }, []);
  useEffect(() => replaceText(view.current!, useStore.getState().text), [text]);
  useEffect(() => {
    const { state } = view.current!;
    const diagnostics = analysis.faults.flatMap((fault): Diagnostic[] => {
      const from = offsetOf(fault, useStore.getState().manifest, state.doc);
      return from === undefined
        ? []
        : [{ from, to: state.doc.lineAt(from).to, severity: "error", message: fault.message }];
    });
    view.current!.dispatch(setDiagnostics(state, diagnostics));
  }, [analysis]);
  return (
    <main className="stack">
      {text.includes("{hidden: ") && (
        <p className="banner">
          <code>{"{hidden: …}"}</code> stands for a secret value. Saving, downloading and deploying put it
          back.
        </p>
      )}
      <div className="source" ref={host} />
      <Faults />
    </main>
  );
}
