// The first view: applications by cluster and namespace, and the files of the command line.
import { useRef, useState } from "react";
import { useCall } from "./api";
import { Pill, Problem } from "./shared";
import { attempt, defaultTarget, openApplication, openBlank, openFile, openUpload, useStore } from "./store";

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
                <button className="link" onClick={() => attempt(() => openFile(file))}>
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
  const [open, setOpen] = useState(isCurrent);
  const { answer: applications, error } = useCall("applications", open ? { context } : null, 3);
  return (
    <details className="card" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="muted">Cluster</span> {context}
      </summary>
      <Problem error={error} />
      {!error && !applications?.length && (
        <p className="help">{applications ? "No applications yet." : "Loading…"}</p>
      )}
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
                    onClick={() => attempt(() => openApplication({ context, namespace, name }, "running"))}
                  >
                    {name}
                  </button>{" "}
                  {managedBy && <span className="count">{managedBy}</span>}
                </td>
                <td>
                  <Pill tone={tone}>{phase}</Pill>
                </td>
                <td>{ready}</td>
                <td className="muted wide">{message}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </details>
  );
}
