// Runs the page's own editing code without a browser: a request a line in, an answer a line out.
import { createInterface } from "node:readline";
import { connect, removeAll, renameMember } from "../../web/src/manifest/edits";
import { group } from "../../web/src/manifest/grouping";
import { editText, readManifest } from "../../web/src/manifest/manifest";
import { scopesOf } from "../../web/src/manifest/scope";

const set = (draft, _, path, value) => draft.set(path, value);
const EDITS = { connect, removeAll, renameMember, group, set };

createInterface({ input: process.stdin }).on("line", (line) => {
  const { text, analysis, edit, args } = JSON.parse(line);
  try {
    const [scope] = scopesOf(readManifest(text), analysis, { namespace: "default" }, 0, []);
    const edited = editText(text, scope.resource, (draft) => EDITS[edit](draft, scope, ...args));
    console.log(JSON.stringify({ text: edited }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
});
