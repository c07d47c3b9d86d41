import { useEffect, useState } from "react";
import type { Answers } from "./answers";

type Call = keyof Answers;

/** The address is relative, so it carries the token in the page's own. */
export async function call<Name extends Call>(
  name: Name,
  args: object = {},
  signal?: AbortSignal,
): Promise<Answers[Name]> {
  const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(args), signal }).catch(
    () => {
      throw new Error("The server does not answer. Is `gridwire ui` still running?");
    },
  );
  if (response.ok) return response.json();
  throw new Error(response.status === 422 ? (await response.json()).error : await response.text());
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export interface Answered<Answer> {
  answer?: Answer;
  error?: string;
}

/** Asks when the arguments or `cue` change, and again every `seconds` while the tab is visible. */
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
    const later = () => {
      if (seconds && !abort.signal.aborted)
        timer = setTimeout(() => (document.hidden ? later() : ask()), seconds * 1000);
    };
    const ask = async () => {
      try {
        setState({ key, answer: await call(name, args, abort.signal) });
      } catch (error) {
        if (!abort.signal.aborted) {
          setState((last) => ({
            key,
            answer: last.key === key ? last.answer : undefined,
            error: messageOf(error),
          }));
        }
      }
      later();
    };
    void ask();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [name, key, seconds, cue]);
  return state.key === key ? state : {};
}
