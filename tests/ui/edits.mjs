// Runs the page's own editing code without a browser: a request a line in, an answer a line out.
import { createInterface } from "node:readline";
import { editManifest } from "../../web/src/manifest/draft";
import { connect, removeAll, renameEntry, renameMember, renameResource } from "../../web/src/manifest/edits";
import { group } from "../../web/src/manifest/grouping";
import { recorded, travelled } from "../../web/src/manifest/history";
import { carry, mergeTexts } from "../../web/src/manifest/hunks";
import { readManifest } from "../../web/src/manifest/manifest";
import { NO_ANALYSIS, scopesOf } from "../../web/src/manifest/scope";

const EDITS = {
  ...{ connect, removeAll, renameEntry, renameMember, group },
  set: (draft, _, path, value) => draft.set(path, value),
  remove: (draft, _, path, floor) => draft.remove(path, floor),
  rename: (draft, _, path, name) => draft.rename(path, name),
  renameResource: (draft, _, name) => renameResource(draft, name),
};

function edit(text, name, args, analysis, root) {
  const manifest = readManifest(text);
  const [scope] = scopesOf(manifest, { ...NO_ANALYSIS, ...analysis }, { namespace: "default" }, root, []);
  return editManifest(manifest, scope.resource, (draft) => EDITS[name](draft, scope, ...args)).text;
}

/** The text after each edit, then after each Undo, and then after each Redo. */
function session(text, edits) {
  let history = { text, secrets: [], seen: {}, past: [], future: [] };
  const take = (next) => (history = next).text;
  return [
    edits.map(([name, ...args]) => take(recorded(history, { text: edit(history.text, name, args, null, 0) }))),
    edits.map(() => take(travelled(history, "past"))),
    edits.map(() => take(travelled(history, "future"))),
  ];
}

function read(text) {
  const { isBroken, data } = readManifest(text);
  return isBroken ? null : data;
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const [name, ...args] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: { edit, session, read, carry, mergeTexts }[name](...args) }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.stack }));
  }
});
