import { useState } from "react";
import type { Scope } from "../manifest/scope";

export const CLASS_TYPE = "application/x-gridwire-class";

export function Palette({ scope, onAdd }: { scope: Scope; onAdd: (ref: string) => void }) {
  const [search, setSearch] = useState("");
  const { palette, classes } = scope.analysis;
  const matches = palette.filter(
    ({ ref, id }) =>
      id !== scope.id && `${ref} ${classes[id]?.description}`.toLowerCase().includes(search.toLowerCase()),
  );
  const catalogOf = (ref: string) => (ref.includes("/") ? ref.split("/")[0]! : "Your own");
  return (
    <aside className="palette" aria-label="Catalog">
      <input
        type="search"
        aria-label="Search the catalog"
        placeholder="Search"
        onChange={(event) => setSearch(event.target.value)}
      />
      {[...new Set(matches.map(({ ref }) => catalogOf(ref)))].map((catalog) => (
        <section key={catalog}>
          <h2>{catalog}</h2>
          {matches
            .filter(({ ref }) => catalogOf(ref) === catalog)
            .map(({ ref, id }) => (
              <button
                key={ref}
                aria-label={`Add ${ref}`}
                title={classes[id]!.description}
                disabled={!scope.resource}
                draggable={Boolean(scope.resource)}
                onDragStart={(event) => event.dataTransfer.setData(CLASS_TYPE, ref)}
                onClick={() => onAdd(ref)}
              >
                <strong>{classes[id]!.name}</strong>
                {classes[id]!.interior && <span className="count">assembly</span>}
                <small>{classes[id]!.description}</small>
              </button>
            ))}
        </section>
      ))}
      {search && !matches.length && <p className="help">No class matches.</p>}
    </aside>
  );
}
