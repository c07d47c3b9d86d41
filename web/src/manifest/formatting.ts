// The YAML library keeps comments and order, but respaces and rewraps. A commit should show only the edit.
import { diffArrays } from "diff";
import type { ToStringOptions } from "yaml";

export function styleOf(text: string): ToStringOptions {
  return {
    lineWidth: 0,
    indent: /^\w+:\n( +)\w/m.exec(text)?.[1]?.length ?? 2,
    indentSeq: !/^( *)\w+:\n\1- /m.test(text),
    flowCollectionPadding: /[:-] \{ \w/.test(text),
  };
}

/** Lines of the printed text, and the lines that their author wrote for them. */
interface Run {
  printed: number;
  written: string[];
}

function runsOf(printed: string[], written: string[]): Run[] {
  const squash = (line: string) => line.replace(/\s/g, "");
  const runs: Run[] = [];
  let differing: Run | undefined;
  let next = 0;
  for (const change of diffArrays(printed.map(squash), written.map(squash))) {
    const lines = change.removed ? [] : written.slice(next, (next += change.count));
    if (change.added || change.removed) {
      if (!differing) runs.push((differing = { printed: 0, written: [] }));
      differing.printed += change.removed ? change.count : 0;
      differing.written = differing.written.concat(lines);
    } else {
      differing = undefined;
      for (const line of lines) runs.push({ printed: 1, written: [line] });
    }
  }
  return runs;
}

/** Carries the change from `before` to `after`, both as the library prints them, over to the written text. */
export function carryOver(written: string, before: string, after: string): string {
  const printed = before.split("\n");
  const removed = new Set<number>();
  const inserted = new Map<number, string[]>();
  let line = 0;
  for (const change of diffArrays(printed, after.split("\n"))) {
    if (change.added) inserted.set(line, change.value);
    else for (const end = line + change.count; line < end; line++) if (change.removed) removed.add(line);
  }
  const take = (index: number) => {
    const lines = inserted.get(index) ?? [];
    inserted.delete(index);
    return lines;
  };
  const result: string[][] = [];
  line = 0;
  for (const run of runsOf(printed, written.split("\n"))) {
    const indexes = Array.from({ length: run.printed }, () => line++);
    const isTouched = indexes.some((index, nth) => removed.has(index) || (nth > 0 && inserted.has(index)));
    if (isTouched) {
      for (const index of indexes) result.push(take(index), removed.has(index) ? [] : [printed[index]!]);
    } else {
      result.push(take(line - run.printed), run.written);
    }
  }
  return [...result.flat(), ...take(line)].join("\n");
}
