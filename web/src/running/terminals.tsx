// A guest's serial log and serial console.
import { useEffect, useRef, useState } from "react";
import { create } from "zustand";
import { useCall } from "../api";
import { inPageWords } from "../shared";
import type { Deployed, Instance } from "../types";
import { Panel } from "./panels";
import type { Display } from "./xterm";

const OVERLAP = 2000;
const DETACH = "\x1d";

const newDisplay = async (isLine: boolean) => new (await import("./xterm")).Display(isLine);

function Host({ display }: { display?: Display }) {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => display?.showIn(host.current!), [display]);
  return <div className="terminal-host" ref={host} />;
}

/** Text that grows at its end, and may lose its start, is added to, so that the reader keeps their place. */
export function Screen({ text }: { text: string }) {
  const [display, setDisplay] = useState<Display>();
  const written = useRef("");
  useEffect(() => {
    const made = newDisplay(false);
    void made.then(setDisplay);
    return () => void made.then(({ terminal }) => terminal.dispose());
  }, []);
  useEffect(() => {
    if (!display) return;
    const tail = written.current.slice(-OVERLAP);
    const at = text.startsWith(written.current)
      ? written.current.length - tail.length
      : text.lastIndexOf(tail);
    display.terminal.write(at < 0 ? `\x1bc${text}` : text.slice(at + tail.length));
    written.current = text;
  }, [display, text]);
  return <Host display={display} />;
}

interface Props {
  deployed: Deployed;
  instance: Instance;
}

export function SerialLog({ deployed, instance }: Props) {
  const asked = useCall("serial_log", { ...deployed, instance: instance.name }, 2);
  const { text = "", note = "" } = asked.answer ?? {};
  return (
    <Panel label="Serial log" asked={asked}>
      {asked.answer && (note || !text) && (
        <p className="help">{inPageWords(note) || "The guest has written nothing to its serial port."}</p>
      )}
      {text && <Screen text={text} />}
    </Panel>
  );
}

interface Line {
  display: Display;
  socket?: WebSocket;
  message: string;
}

/** By query. A console stays attached while another panel or view is on show. */
const useLines = create<Record<string, Line>>(() => ({}));

async function attach(query: string): Promise<void> {
  const display = useLines.getState()[query]?.display ?? (await newDisplay(true));
  if (useLines.getState()[query]?.socket) return;
  const socket = new WebSocket(new URL(`console?${query}`, location.href.replace(/^http/, "ws")));
  const tell = (message: string, isOpen = true) =>
    useLines.setState({ [query]: { display, socket: isOpen ? socket : undefined, message } });
  let ending = "Detached. The guest has stopped, or another client has taken its console.";
  const typing = display.terminal.onData((data) => {
    if (data === DETACH) detach(socket);
    else if (socket.readyState === socket.OPEN) socket.send(new TextEncoder().encode(data));
  });
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data !== "string") return display.terminal.write(new Uint8Array(data));
    if (data) return void (ending = data);
    tell("Attached. Press Enter for a prompt, and Ctrl+] to detach.");
    display.terminal.focus();
  };
  socket.addEventListener("detach", () => (ending = "Detached."));
  socket.onclose = () => (typing.dispose(), tell(ending, false));
  tell("Attaching…");
}

function detach(socket: WebSocket): void {
  socket.dispatchEvent(new Event("detach"));
  socket.close();
  document.querySelector<HTMLElement>(".console-switch")?.focus();
}

export function Console({ deployed, instance }: Props) {
  const query = String(new URLSearchParams({ ...deployed, instance: instance.name }));
  const line = useLines((lines) => lines[query]);
  const socket = line?.socket;
  const isOff = ["Stopped", "Standby", "Waiting", "Pending"].includes(instance.state);
  const idle = isOff
    ? `${instance.name} is not running.`
    : "A console has one client, so attaching detaches any other.";
  return (
    <Panel label="Console">
      <div className="controls">
        <button
          className="console-switch"
          disabled={isOff && !socket}
          onClick={() => (socket ? detach(socket) : attach(query))}
        >
          {socket ? "Detach" : `Attach to ${instance.name}`}
        </button>
        <span className="muted" role="status">
          {inPageWords(line?.message ?? idle)}
        </span>
      </div>
      {line && <Host display={line.display} />}
    </Panel>
  );
}
