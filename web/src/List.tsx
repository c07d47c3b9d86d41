// The first view: applications by cluster and namespace, and the files of the command line.
import { useRef, useState } from "react";
import { isStale, useCall } from "./api";
import { defaultTarget, open, openBlank, openUpload } from "./opening";
import { Freshness, inPageWords, Pill, Problem } from "./shared";
import { attempt, useStore } from "./store";

export function List() {
  const { contexts, files, problem } = useStore((state) => state.session!);
  const picker = useRef<HTMLInputElement>(null);
  return (
    <main className="list">
      <header>
        <h1>Applications</h1>
        <input
          ref={picker}
          type="file"
          accept=".yaml,.yml,.json"
          hidden
          onChange={({ target }) => {
            const file = target.files?.[0];
            if (file) void attempt(() => openUpload(file)).then(() => (target.value = ""));
          }}
        />
        <button onClick={() => picker.current!.click()}>Open a file…</button>
        <button className="primary" onClick={() => openBlank(defaultTarget())}>
          New application
        </button>
      </header>
      <Problem error={problem} />
      {!contexts.length && !problem && (
        <p className="banner">There is no kubeconfig context. You can still draw, check and save.</p>
      )}
      {contexts.map(({ name }, index) => (
        <Cluster key={name} context={name} isCurrent={index === 0} />
      ))}
      {files.length > 0 && (
        <details className="card" open>
          <summary>Files</summary>
          <ul>
            {files.map((file) => (
              <li key={file}>
                <button className="link" onClick={() => attempt(() => open({ file }, { view: "canvas" }))}>
                  {file}
                </button>
              </li>
            ))}
          </ul>
        </details>
      )}
    </main>
  );
}

/** Only an open one is contacted: a context's login plug-in may ask for a password or open a browser. */
function Cluster({ context, isCurrent }: { context: string; isCurrent: boolean }) {
  const [isOpen, setOpen] = useState(isCurrent);
  const asked = useCall("applications", isOpen ? { context } : null, 3);
  const applications = asked.answer;
  return (
    <details
      className={isStale(asked) ? "card stale" : "card"}
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <span className="muted">Cluster</span> {context}
      </summary>
      <Freshness of={asked} />
      {applications?.length === 0 && <p className="help">No applications yet.</p>}
      {Boolean(applications?.length) && (
        <table>
          <thead>
            <tr>
              {["Namespace", "Application", "State", "Ready", "Message"].map((title) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {applications!.map(({ namespace, name, tone, phase, ready, message, managedBy }) => (
              <tr key={`${namespace}/${name}`}>
                <td className="muted">{namespace}</td>
                <td>
                  <button
                    className="link"
                    onClick={() =>
                      attempt(() => open({ deployed: { context, namespace, name } }, { view: "running" }))
                    }
                  >
                    {name}
                  </button>{" "}
                  {managedBy && <span className="count">{managedBy}</span>}
                </td>
                <td>
                  <Pill tone={tone}>{phase}</Pill>
                </td>
                <td>{ready}</td>
                <td className="muted wide">{inPageWords(message)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </details>
  );
}
