// Whatever changes a cluster runs as a job, which belongs to no view and always ends in a result that is shown.
import { create } from "zustand";
import { messageOf } from "./api";
import { inPageWords, placeOf } from "./shared";
import type { Target } from "./types";

const SUCCESS_MS = 8000;
const SLOW_MS = 10_000;

interface Job {
  title: string;
  place: string;
  state: "busy" | "good" | "bad";
  message: string;
  /** Offered beside the result, which then stays until it is dismissed. */
  show?: () => void;
}

export const useJobs = create<{ jobs: Job[]; finished: number }>(() => ({ jobs: [], finished: 0 }));

const dismiss = (job: Job) => useJobs.setState(({ jobs }) => ({ jobs: jobs.filter((each) => each !== job) }));
const isTwin = (one: Job, other: Pick<Job, "title" | "place">) =>
  one.title === other.title && one.place === other.place;

export const useIsRunning = (title: string, target: Target) =>
  useJobs(({ jobs }) =>
    jobs.some((job) => job.state === "busy" && isTwin(job, { title, place: placeOf(target) })),
  );

/** `work` returns what to say of its success. The result replaces that of an earlier try. */
export async function runJob(
  title: string,
  target: Target,
  work: () => Promise<string>,
  show?: () => void,
): Promise<Job> {
  const report = (state: Job["state"], message: string) => {
    const job = { title, place: placeOf(target), state, message, show: state === "busy" ? undefined : show };
    useJobs.setState(({ jobs, finished }) => ({
      jobs: [...jobs.filter((each) => !isTwin(each, job)), job],
      finished: finished + Number(state !== "busy"),
    }));
    if (state === "good" && !show) setTimeout(() => dismiss(job), SUCCESS_MS);
    return job;
  };
  report("busy", "Under way…");
  const timer = setTimeout(() => report("busy", "Still under way. No answer has come yet."), SLOW_MS);
  try {
    return report("good", await work());
  } catch (error) {
    return report("bad", `Failed: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
}

export function Jobs() {
  const jobs = useJobs((state) => state.jobs);
  return (
    <section className="jobs" aria-label="Activity" aria-live="polite">
      {jobs.map((job) => (
        <div key={job.title + job.place} className={`banner ${job.state}`}>
          <div>
            <strong>{job.title}</strong> <small>{job.place}</small>
            <p>{inPageWords(job.message)}</p>
          </div>
          {job.show && <button onClick={() => (job.show!(), dismiss(job))}>Show</button>}
          {job.state !== "busy" && (
            <button className="quiet" onClick={() => dismiss(job)} aria-label={`Dismiss ${job.title}`}>
              ✕
            </button>
          )}
        </div>
      ))}
    </section>
  );
}
