// kubectl lets a quoted string or a bracket continue at any indent, where this library insists on YAML 1.2.
import { isCollection, isScalar, parse, parseAllDocuments, visit, type Document, type Node } from "yaml";

const QUOTED = /"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*'/y;
const IN_BRACKETS = new RegExp(`(?<![^\\s,:[{])(?:${QUOTED.source})|(?<!\\S)#.*|[[\\]{}\\r\\n]`, "g");
const MOST_REPAIRS = 50;

const blank = (text: string) => " ".repeat(text.length);

/** Each node's range is one of the given text. */
export function parseDocuments(text: string): Document[] {
  const values = new Map<number, unknown>();
  for (let repairs = 0; ; repairs++) {
    const documents = [...parseAllDocuments(text, { merge: true, keepSourceTokens: true })];
    const start = repairs < MOST_REPAIRS ? startOfUnfinished(documents) : undefined;
    const joined = start === undefined ? text : onOneLine(text, start, values);
    if (joined === text) {
      for (const document of values.size ? documents : []) {
        visit(document, {
          Scalar: (_, node) => void (node.value = values.get(node.range![0]) ?? node.value),
        });
      }
      return documents;
    }
    text = joined;
  }
}

/** The outermost quoted string or bracket that the first error cuts short. */
function startOfUnfinished(documents: Document[]): number | undefined {
  const document = documents.find((each) => each.errors.length);
  if (!document) return;
  const at = Math.min(...document.errors.map((error) => error.pos[0]));
  let start: number | undefined;
  visit(document, {
    Node(_, node: Node) {
      const isEnclosed = isScalar(node) ? node.type?.startsWith("QUOTE") : isCollection(node) && node.flow;
      if (!isEnclosed || node.range![0] > at || node.range![2] < at) return;
      start = node.range![0];
      return visit.BREAK;
    },
  });
  return start;
}

/** Spaces take the place of its line breaks, so that nothing moves. `values` gets what its strings meant. */
function onOneLine(text: string, start: number, values: Map<number, unknown>): string {
  let [result, depth] = [text.slice(0, start), 0];
  IN_BRACKETS.lastIndex = start;
  for (let match; (match = IN_BRACKETS.exec(text));) {
    const [token] = match;
    result += text.slice(result.length, match.index);
    if (/^["']/.test(token)) {
      if (token.includes("\n")) values.set(match.index, parse(token));
      result += token.replace(/\\[^]|[\r\n]/g, (each) => (/[\r\n]/.test(each) ? blank(each) : each));
    } else {
      depth += Number("[{".includes(token)) - Number("]}".includes(token));
      result += "[]{}".includes(token) ? token : blank(token);
    }
    if (!depth) return result + text.slice(result.length);
  }
  return text;
}
