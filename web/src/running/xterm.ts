// Loaded when the first terminal is shown.
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";

/** A terminal that keeps what it shows while its element is out of the page. */
export class Display {
  readonly terminal: Terminal;
  private element = Object.assign(document.createElement("div"), { className: "terminal-screen" });
  private fit = new FitAddon();

  constructor(isLine: boolean) {
    this.terminal = new Terminal({
      convertEol: !isLine,
      disableStdin: !isLine,
      cursorInactiveStyle: isLine ? "outline" : "none",
      scrollback: 10_000,
      fontSize: 12,
      fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
      theme: { background: "#0f1319" },
      screenReaderMode: true,
      // What a guest prints must not lead anywhere.
      linkHandler: { activate: () => {} },
    });
    this.terminal.loadAddon(this.fit);
    // Tab must leave a terminal that takes no input, and Ctrl+C must copy from it.
    if (!isLine) this.terminal.attachCustomKeyEventHandler(({ key }) => key.startsWith("Page"));
  }

  /** Returns what takes it out again. */
  showIn(host: HTMLElement): () => void {
    host.append(this.element);
    if (!this.terminal.element) this.terminal.open(this.element);
    this.fit.fit();
    const observer = new ResizeObserver(() => this.fit.fit());
    observer.observe(host);
    return () => (observer.disconnect(), this.element.remove());
  }
}
