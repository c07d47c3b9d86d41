import { valueAt } from "../manifest/data";
import { nodeAt } from "../manifest/manifest";
import { faultsAt, type Scope } from "../manifest/scope";
import { edit, useStore } from "../store";
import type { Path } from "../types";

/** A place in a scope's spec that a form reads and writes. */
export class Cursor {
  constructor(
    readonly scope: Scope,
    readonly path: Path = [],
    /** How much of the path stays when the last field under it is cleared. */
    private floor = 0,
  ) {}

  field = (key: string) => new Cursor(this.scope, [...this.path, key], this.floor);

  /** A named entry or an item, which still means something when it is empty. */
  entry = (key: string | number) => new Cursor(this.scope, [...this.path, key], this.path.length + 1);

  get value(): unknown {
    return valueAt(this.scope.spec, this.path);
  }

  get faults(): string[] {
    return faultsAt(this.scope, this.path).map((fault) => fault.message);
  }

  /** Whether a secret value is written here. */
  get isSecret(): boolean {
    const { manifest, secrets } = useStore.getState();
    const { resource } = this.scope;
    const range = secrets?.length && resource && nodeAt(manifest, resource, this.path)?.range;
    return Boolean(range && secrets.some(([from, to]) => from < range[1] && range[0] < to));
  }

  set = (value: unknown): boolean =>
    edit(this.scope, (draft) =>
      value === undefined ? draft.remove(this.path, this.floor) : draft.set(this.path, value),
    );
}
