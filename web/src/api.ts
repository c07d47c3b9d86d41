import { useEffect, useState } from "react";
import type { Answers } from "./answers";

type Call = keyof Answers;

const LATE_MS = 3000;
const GIVE_UP_MS = 30_000;
const RETRY_SECONDS = 3;

/** The address is relative, so it carries the token in the page's own. */
export async function call<Name extends Call>(
  name: Name,
  args: object = {},
  signal?: AbortSignal,
): Promise<Answers[Name]> {
  const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(args), signal }).catch(
    () => {
      if (signal?.aborted) throw new Error("The cluster does not answer.");
      throw new Error("The server does not answer. Is `gridwire ui` still running?");
    },
  );
  if (response.ok) return response.json();
  throw new Error(response.status === 422 ? (await response.json()).error : await response.text());
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export interface Answered<Answer> {
  answer?: Answer;
  /** When the answer came. */
  time?: number;
  error?: string;
  /** The latest question has been open for some seconds. */
  isLate?: boolean;
}

export const isStale = ({ error, isLate }: Answered<unknown>) => Boolean(error || isLate);

/** Asks when the arguments or `cue` change, again after a failure, and every `seconds` while the tab is visible. */
export function useCall<Name extends Call>(
  name: Name,
  args: object | null,
  seconds = 0,
  cue?: unknown,
): Answered<Answers[Name]> {
  const key = JSON.stringify(args);
  const [state, setState] = useState<Answered<Answers[Name]> & { key?: string }>({});
  useEffect(() => {
    if (!args) return;
    const abort = new AbortController();
    let timer: number | undefined;
    const amend = (news: Answered<never>) =>
      setState((last) => ({ ...(last.key === key && last), key, ...news }));
    const later = (pause: number) => {
      clearTimeout(timer);
      if (pause) timer = setTimeout(() => (document.hidden ? later(1) : ask()), pause * 1000);
    };
    const ask = async () => {
      timer = setTimeout(() => amend({ isLate: true }), LATE_MS);
      // A question that is asked only once may be a long one, such as a large plan.
      const signal = AbortSignal.any([abort.signal, ...(seconds ? [AbortSignal.timeout(GIVE_UP_MS)] : [])]);
      try {
        setState({ key, answer: await call(name, args, signal), time: Date.now() });
        later(abort.signal.aborted ? 0 : seconds);
      } catch (error) {
        if (abort.signal.aborted) return;
        amend({ error: messageOf(error), isLate: false });
        later(Math.min(seconds || RETRY_SECONDS, RETRY_SECONDS));
      }
    };
    void ask();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [name, key, seconds, cue]);
  return state.key === key ? state : {};
}
