// Masks secret values in the source's view. The text beneath stays whole, and nothing can change it unseen.
import {
  Annotation,
  EditorState,
  StateEffect,
  StateField,
  type Extension,
  type Transaction,
} from "@codemirror/state";
import { Decoration, EditorView, WidgetType, type DecorationSet } from "@codemirror/view";
import type { Span } from "../manifest/hunks";

export const setMasks = StateEffect.define<Span[]>();
export const forgetTyping = StateEffect.define<null>();
/** Marks a change that comes from the store, and not from the keyboard. */
export const fromStore = Annotation.define<boolean>();

class Dots extends WidgetType {
  toDOM() {
    const dots = Object.assign(document.createElement("span"), {
      className: "mask",
      textContent: "••••••••",
    });
    dots.title = "A secret value";
    return dots;
  }
}
const MASK = Decoration.replace({ widget: new Dots() });

function changedSpans({ changes }: Transaction): Span[] {
  const spans: Span[] = [];
  changes.iterChangedRanges((_from, _to, from, to) => spans.push([from, to]));
  return spans;
}

/** What the user has typed stays in sight, so that it is never part of a secret without their seeing it. */
const typed = StateField.define<Span[]>({
  create: () => [],
  update(spans, change) {
    if (change.effects.some((each) => each.is(forgetTyping))) return [];
    const moved = spans.map(([from, to]): Span => [
      change.changes.mapPos(from, 1),
      change.changes.mapPos(to, -1),
    ]);
    const added = change.isUserEvent("input.type") ? changedSpans(change) : [];
    return [...moved, ...added].filter(([from, to]) => from < to);
  },
});

function without(spans: Span[], holes: Span[]): Span[] {
  const cut = (all: Span[], [start, end]: Span) =>
    all.flatMap(([from, to]): Span[] => [
      [from, Math.min(to, start)],
      [Math.max(from, end), to],
    ]);
  return holes.reduce((all, hole) => cut(all, hole).filter(([from, to]) => from < to), spans);
}

const masks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(old, change) {
    const spans = change.effects.findLast((each) => each.is(setMasks))?.value as Span[] | undefined;
    if (!spans) return old.map(change.changes);
    // A mask for each line, so that the lines keep their numbers.
    const ranges = without(spans, change.state.field(typed)).flatMap(([from, to]) =>
      [...change.newDoc.sliceString(from, to).matchAll(/\S.*/g)].map(({ index, 0: line }) =>
        MASK.range(from + index, from + index + line.length),
      ),
    );
    return Decoration.set(ranges, true);
  },
  provide: (field) => [
    EditorView.decorations.from(field),
    EditorView.atomicRanges.of((view) => view.state.field(field)),
  ],
});

/** Whether a key would add to a masked value, or delete one that is not selected. */
function reachesMask(change: Transaction): boolean {
  const { startState } = change;
  let reaches = false;
  change.changes.iterChanges((from, to, _from, _to, inserted) => {
    startState.field(masks).between(from, to, (start, end) => {
      const isSelected = startState.selection.ranges.some((each) => each.from <= start && end <= each.to);
      const isBeside = from === end && /^(\s|[,}\]]|$)/.test(inserted.toString());
      const isBefore = to === start && /^\s*$/.test(inserted.toString());
      reaches ||= !isSelected && !isBeside && !isBefore;
    });
  });
  return reaches;
}

export function masking(onRefused: () => void): Extension {
  const guard = EditorState.transactionFilter.of((change) => {
    if (change.annotation(fromStore) || !reachesMask(change)) return change;
    onRefused();
    return [];
  });
  return [typed, masks, guard];
}
