// What a change would come to, as a deployment, an approval and a rollback all show it.
import { inPageWords, Pill, plural, Problem } from "./shared";
import type { ApplicationPlan, Change, Preview, Tone } from "./types";

const TONES: Record<string, Tone> = {
  create: "good",
  start: "good",
  restart: "busy",
  stop: "busy",
  outdated: "busy",
  delete: "bad",
  missing: "bad",
};
const PEOPLE_CARE_ABOUT = ["Instance", "Volume", "PersistentVolumeClaim", "Service"];

export const isSound = (plans: ApplicationPlan[] = []) => plans.every((each) => !each.faults.length);

export function PreviewView({ applications, notes = [], difference }: Partial<Preview>) {
  return (
    <>
      {applications?.map(({ namespace, name, changes, notes, faults }, index) => {
        const main = changes.filter((change) => PEOPLE_CARE_ABOUT.includes(change.kind));
        const rest = changes.filter((change) => !main.includes(change));
        return (
          <section key={index}>
            <h3>
              {name} <small>in {namespace}</small>
            </h3>
            <Problem error={faults.join("\n")} />
            {!changes.length && !faults.length && (
              <p className="help">No instance, volume or wire changes.</p>
            )}
            <Changes changes={main} />
            {rest.length > 0 && (
              <details>
                <summary>{plural(rest.length, "other object")}</summary>
                <Changes changes={rest} />
              </details>
            )}
            {notes.map((note) => (
              <p key={note} className="help">
                {inPageWords(note)}
              </p>
            ))}
          </section>
        );
      })}
      {notes.map((note) => (
        <p key={note} className="banner busy">
          {inPageWords(note)}
        </p>
      ))}
      <Difference lines={difference} />
    </>
  );
}

export function Difference({ lines }: { lines?: string[] }) {
  if (!lines?.length) return null;
  return (
    <pre className="difference" aria-label="Changes to the source" tabIndex={0}>
      {lines.map((line, index) => (
        <div key={index} data-sign={line[0]}>
          {line.startsWith("@@") ? "⋯" : line}
        </div>
      ))}
    </pre>
  );
}

function Changes({ changes }: { changes: Change[] }) {
  return (
    <table>
      <tbody>
        {changes.map(({ effect, kind, name, reason }, index) => (
          <tr key={index}>
            <td>
              <Pill tone={TONES[effect] ?? "off"}>{effect}</Pill>
            </td>
            <td className="muted">{kind}</td>
            <td>{name}</td>
            <td className="muted wide">{inPageWords(reason)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
