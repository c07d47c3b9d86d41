// Adds, replaces and removes one entry of a collection, and touches no byte outside it.
import { isCollection, isMap, isNode, isScalar, type Node, type YAMLMap, type YAMLSeq } from "yaml";
import { block, entry, indented, inline, isFilled, json, type Printed } from "./printing";

export type Collection = YAMLMap | YAMLSeq;
export type Splice = [from: number, to: number, insert: string];

export interface Entry {
  key: string | number;
  keyNode?: Node;
  value?: Node;
  /** Of its key or dash. */
  start: number;
  /** Of its value, before any comment. */
  end: number;
}

export const spliced = (text: string, splices: Splice[]) =>
  splices
    .toSorted((a, b) => a[0] - b[0])
    .reduceRight((result, [from, to, insert]) => result.slice(0, from) + insert + result.slice(to), text);

/** The ending of the line that holds the offset, or of the one before the last. */
export const newlineAt = (text: string, offset: number) =>
  /\r?\n/.exec(text.slice(text[offset] === "\n" ? offset - 1 : offset))?.[0] ??
  (text[text.lastIndexOf("\n") - 1] === "\r" ? "\r\n" : "\n");

const isBlock = (node: unknown): node is Collection => isCollection(node) && !node.flow;
const isBlockText = (node: unknown) => isScalar(node) && Boolean(node.type?.startsWith("BLOCK"));

export class Splicer {
  constructor(
    private text: string,
    private isJson: boolean,
    /** One level of indentation, near the edit. */
    private step: string,
  ) {}

  entries(parent: Collection): Entry[] {
    const token = parent.srcToken;
    const dashes =
      token?.type === "block-seq"
        ? token.items.flatMap((item) => item.start.filter(({ type }) => type === "seq-item-ind"))
        : [];
    if (!isMap(parent)) {
      return (parent.items as Node[]).map((value, key) => {
        const start = dashes[key]?.offset ?? this.beforeProperties(value.range![0]);
        return { key, value, start, end: this.endOf(value) };
      });
    }
    return parent.items.map((pair) => {
      const [keyNode, value] = [pair.key as Node, isNode(pair.value) ? pair.value : undefined];
      const key = isScalar(keyNode) ? String(keyNode.source ?? keyNode.value) : "";
      const start = this.beforeProperties(keyNode.range![0]);
      return { key, keyNode, value, start, end: this.endOf(value ?? keyNode) };
    });
  }

  column = (offset: number) => offset - this.lineStart(offset);

  rename({ keyNode }: Entry, name: string): Splice[] {
    const [from, to] = keyNode!.range!;
    return [[from, to, inline(name, this.text[from])]];
  }

  /** `depth` levels of the value are written as blocks, where the author's style allows it. */
  replace(parent: Collection, old: Entry, value: unknown, depth: number, isLiteral: boolean): Splice[] {
    const node = old.value;
    if (!node) return [[old.end, old.end, `: ${inline(value)}`]];
    const isBare = !isBlock(node) && node.range![0] === node.range![1];
    const from = isBare ? old.end : isBlock(node) ? this.afterIndicator(old) : this.beforeTag(node.range![0]);
    let printed: Printed = [this.isJson ? json(value) : inline(value, this.text[from]), []];
    if (value === null && !parent.flow) printed = ["", []];
    else if (!parent.flow) {
      const asBlock = block(value, depth, this.step, isLiteral);
      if (asBlock[1].length) printed = asBlock;
    }
    const [head, body] = printed;
    const gap = head && (isBare || isBlock(node)) ? " " : "";
    const lines = this.lines(from, indented(body, this.indentOf(old) + this.step));
    if (isBlock(node)) {
      const inner = this.entries(node);
      if (!this.beginsLine(inner[0]!.start)) return [[inner[0]!.start, old.end, inline(value)]];
      const [first, last] = [this.extent(inner, inner[0]!)[0], this.extent(inner, inner.at(-1)!)[1]];
      return [
        [from, from, gap + head],
        [this.lineEnd(first - 1), last, lines],
      ];
    }
    const to = isBlockText(node) ? node.range![0] + this.match(/\S+/y, node.range![0]).length : old.end;
    return [
      [head ? from : this.trimmed(from), to, gap + head],
      [this.lineEnd(to), this.lineEnd(old.end), lines],
    ];
  }

  add(parent: Collection, key: string | number, value: unknown, depth: number, isLiteral: boolean): Splice[] {
    const last = this.entries(parent).at(-1);
    if (parent.flow) return this.addInBrackets(parent, key, value);
    const isLikeLast = typeof key === "number" && isBlock(last!.value);
    const printed = block(value, Math.max(depth, Number(isLikeLast)), this.step, isLiteral);
    const end = this.extent([], last!)[1];
    return [[end, end, this.lines(end, indented(entry(key, printed, this.step), this.indentOf(last!)))]];
  }

  replaceLines(old: Entry, lines: string[]): Splice[] {
    const from = this.lineEnd(this.lineStart(old.start) - 1);
    return [[from, old.end, this.lines(from, indented(lines, this.indentOf(old)))]];
  }

  /** An entry of a block, with its comments and without its indent. */
  linesOf(parent: Collection, wanted: Entry): string[] {
    const indent = new RegExp(`^ {0,${this.column(wanted.start)}}`);
    const lines = this.text.slice(...this.extent(this.entries(parent), wanted)).split(/\r?\n/);
    return lines.map((line) => line.replace(indent, ""));
  }

  /** The comments above it, beside it and inside it go with it. A block must keep another entry. */
  remove(parent: Collection, doomed: Entry): Splice[] {
    const all = this.entries(parent);
    const index = all.findIndex((each) => each.start === doomed.start);
    const [before, after] = [all[index - 1], all[index + 1]];
    const [from, to] = this.extent(all, doomed);
    const wholeLines: Splice =
      to < this.text.length ? [from, this.text.indexOf("\n", to) + 1, ""] : [this.lineEnd(from - 1), to, ""];
    if (!parent.flow) {
      if (this.beginsLine(doomed.start)) return [wholeLines];
      // It shares its line with a dash, which the next key takes over unless a comment lies between.
      const isNext = !this.text.slice(to, after!.start).trim();
      return [isNext ? [doomed.start, after!.start, ""] : [this.trimmed(doomed.start), to, ""]];
    }
    const comma = this.commaAfter(doomed) ?? (before && this.commaAfter(before));
    const ownsLines = this.beginsLine(doomed.start) && this.endsLine(doomed.end);
    const own: Splice = ownsLines ? wholeLines : [doomed.start, doomed.end, ""];
    if (comma === undefined || (own[0] <= comma && comma < own[1])) return [own];
    const spaces = ownsLines ? 0 : this.match(/ *(?![ #])/y, comma + 1).length;
    return [own, [comma, comma + 1 + spaces, ""]];
  }

  /** Whether removing an entry would take a comment that is not that of the only entry inside it. */
  hasOwnComments(parent: Collection, outer: Entry): boolean {
    const [from, to] = this.extent(this.entries(parent), outer);
    const inner = isBlock(outer.value) ? this.entries(outer.value) : [];
    const [innerFrom, innerTo] = inner[0]
      ? this.extent(inner, inner[0])
      : [outer.start, this.lineEnd(outer.end)];
    return /(^|\s)#/.test(this.text.slice(from, Math.max(from, innerFrom)) + this.text.slice(innerTo, to));
  }

  private addInBrackets(parent: Collection, key: string | number, value: unknown): Splice[] {
    const last = this.entries(parent).at(-1);
    const hasOwnLine = last && this.beginsLine(last.start);
    const indent = hasOwnLine ? this.text.slice(this.lineStart(last.start), last.start) : "";
    const isTight = this.isJson && !/": /.test(this.text);
    const name =
      typeof key === "number" ? "" : `${this.isJson ? json(key) : inline(key)}:${isTight ? "" : " "}`;
    const isSpread = hasOwnLine && isFilled(value);
    const written = name + (this.isJson ? json(value, isSpread ? this.step : undefined) : inline(value));
    if (!last) return [[parent.range![0] + 1, parent.range![0] + 1, written]];
    if (!hasOwnLine) return [[last.end, last.end, `,${isTight ? "" : " "}${written}`]];
    const lines = this.lines(last.end, indented(written.split("\n"), indent));
    if (!this.endsLine(last.end)) return [[last.end, last.end, `,${lines}`]];
    const end = this.lineEnd(last.end);
    if (this.commaAfter(last) !== undefined) return [[end, end, `${lines},`]];
    return [
      [last.end, last.end, ","],
      [end, end, lines],
    ];
  }

  /** From the comments right above an entry to those that are indented beneath it, without the last line break. */
  private extent(all: Entry[], { start, end }: Entry): [number, number] {
    const floor = all.findLast((each) => each.start < start)?.end ?? 0;
    const column = this.column(start);
    let [from, to] = [this.lineStart(start), this.lineEnd(end)];
    while (this.beginsLine(start) && from > 0) {
      const above = this.lineStart(from - 1);
      if (above <= floor || this.match(/[ \t]*#/y, above).length !== column + 1) break;
      from = above;
    }
    to += this.match(new RegExp(`(?:\\r?\\n[ \\t]{${column + 1},}#.*)*`, "y"), to).length;
    return [from, to];
  }

  private endOf(node: Node): number {
    if (isBlock(node)) return this.entries(node).at(-1)!.end;
    const [start, end] = node.range!;
    const keepsBlankLines = isBlockText(node) && this.match(/\S+/y, start).includes("+");
    if (keepsBlankLines) return this.lineEnd(end - 1);
    return isBlockText(node) ? this.lineEnd(this.trimmed(end)) : this.trimmed(end);
  }

  /** After the colon or dash, and after an anchor. */
  private afterIndicator({ start, keyNode }: Entry): number {
    const from = keyNode?.range![1] ?? start;
    return from + this.match(/\s*[:-]( +[&!]\S+)*/y, from).length;
  }

  private commaAfter({ end }: Entry): number | undefined {
    const { length } = this.match(/(?:\s|#.*(?!.))*,/y, end);
    return length ? end + length - 1 : undefined;
  }

  private before = (pattern: RegExp, offset: number) =>
    offset -
    (pattern.exec(this.text.slice(Math.max(this.lineStart(offset), offset - 200), offset))?.[0].length ?? 0);
  private beforeProperties = (offset: number) => this.before(/(?<![^\s[{,])([&!][^\s[{,]* +)+$/, offset);
  private beforeTag = (offset: number) => this.before(/!!\w+ +$/, offset);
  private indentOf = ({ start }: Entry) => " ".repeat(this.column(start));
  private lineStart = (offset: number) => (offset ? this.text.lastIndexOf("\n", offset - 1) + 1 : 0);
  private beginsLine = (offset: number) => !this.text.slice(this.lineStart(offset), offset).trim();
  private endsLine = (offset: number) =>
    /^\s*,?\s*(#.*)?$/.test(this.text.slice(offset, this.lineEnd(offset)));
  private lines = (offset: number, lines: string[]) =>
    lines.map((line) => newlineAt(this.text, offset) + line).join("");

  private lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end - Number(this.text[end - 1] === "\r");
  }

  private trimmed(offset: number): number {
    while (/[ \t\r\n]/.test(this.text[offset - 1] ?? "")) offset--;
    return offset;
  }

  private match(pattern: RegExp, offset: number): string {
    pattern.lastIndex = offset;
    return pattern.exec(this.text)?.[0] ?? "";
  }
}
