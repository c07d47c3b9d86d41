// Compares texts: to keep track of secrets while the text changes, and to merge two edits of one file.
import { diffArrays } from "diff";
import { spliced, type Splice } from "./splicing";

export type Span = [from: number, to: number];

/** The whole lines of `before` that `after` has otherwise. */
function lineChanges(before: string, after: string): Splice[] {
  const lines = (text: string) => text.split(/(?<=\n)/);
  const changes: Splice[] = [];
  let offset = 0;
  for (const { added, removed, value } of diffArrays(lines(before), lines(after))) {
    const text = value.join("");
    if ((added || removed) && changes.at(-1)?.[1] !== offset) changes.push([offset, offset, ""]);
    if (added) changes.at(-1)![2] += text;
    else offset += text.length;
    if (removed) changes.at(-1)![1] = offset;
  }
  return changes;
}

/** The same, down to the characters. */
export function changesBetween(before: string, after: string): Splice[] {
  return lineChanges(before, after).map(([from, to, insert]) => {
    let [start, end] = [0, insert.length];
    while (from < to && start < end && before[from] === insert[start]) (from++, start++);
    while (from < to && start < end && before[to - 1] === insert[end - 1]) (to--, end--);
    return [from, to, insert.slice(start, end)];
  });
}

/** Where the spans of `before` are in `after`. One that was moved is found by its text. */
export function carry(spans: Span[], before: string, after: string, known?: Splice[]): Span[] {
  const changes = spans.length ? (known ?? changesBetween(before, after)) : [];
  const shift = (isBefore: (change: Splice) => boolean) =>
    changes.filter(isBefore).reduce((sum, [from, to, insert]) => sum + insert.length - (to - from), 0);
  return spans.flatMap(([start, end]): Span[] => {
    const touching = changes.filter(([from, to]) => from < end && to > start);
    const [first, last] = [touching[0], touching.at(-1)];
    if (first && first[0] <= start && end <= first[1]) {
      const written = before.slice(start, end);
      return changes.flatMap(([from, , insert]): Span[] => {
        const at = from + shift((each) => each[0] < from) + insert.indexOf(written);
        return insert.includes(written) ? [[at, at + written.length]] : [];
      });
    }
    const [from, to] = [Math.min(start, first?.[0] ?? start), Math.max(end, last?.[1] ?? end)];
    return [[from + shift((each) => each[1] <= from), to + shift((each) => each[0] < to)]];
  });
}

/** Both edits of `base`. `conflicts` are the lines of `base` that each changed in its own way, where `winner` decides. */
export function mergeTexts(
  base: string,
  winner: string,
  other: string,
): { text: string; conflicts: number[] } {
  const winning = lineChanges(base, winner);
  const conflicts: number[] = [];
  const fitting = lineChanges(base, other).filter(([from, to, insert]) => {
    const rival = winning.find((each) => (each[0] < to && from < each[1]) || each[0] === from);
    const isSame = rival?.[0] === from && rival[1] === to && rival[2] === insert;
    if (rival && !isSame) conflicts.push(base.slice(0, from).split("\n").length);
    return !rival;
  });
  return { text: spliced(base, [...winning, ...fitting]), conflicts };
}
