/** A slot is an element that shows the answer to one request, a spinner, or an error. */
import { ApiError, ask, retryLater } from "./api";
import { button, el, fill, type Child } from "./dom";
import { sentence } from "./format";
import { current, isSettled, update } from "./store";

const PAUSE_IN_A_GESTURE_MS = 120;

type Condition = "idle" | "loading" | "ready" | "empty" | "error";

export const message = (title: string, detail: string, ...actions: Child[]): HTMLElement =>
  el("div", "message", el("strong", "", title), el("p", "", sentence(detail)), ...actions);

/** The server calls a diff's sides "new" and "base". The page has its own words for them. */
const inPageWords = (warning: string): string =>
  sentence(warning.replace(/^new: /, "selection: ").replace(/^base: /, "baseline: "));

export const warningList = (warnings: string[]): Child =>
  warnings.length > 0 &&
  el("ul", "warnings", ...warnings.map((warning) => el("li", "", inPageWords(warning))));

export class Slot<Answer> {
  #url: string | null = null;
  #condition: Condition = "idle";
  #request?: AbortController;
  readonly #status = el("div", "status");

  /** `show` is called with each answer, and with null after a request has failed. */
  constructor(
    private readonly root: HTMLElement,
    private readonly show: (answer: Answer | null) => void,
    private readonly emptyTitle = "Nothing here",
  ) {
    this.#status.role = "status";
    root.classList.add("slot");
    root.append(this.#status);
  }

  get url(): string | null {
    return this.#url;
  }

  get condition(): Condition {
    return this.#condition;
  }

  get isReading(): boolean {
    return Boolean(this.#request);
  }

  /** Fetches the address, cancelling any earlier request. Repeating an address does nothing. */
  load(url: string): void {
    if (url !== this.#url) this.reload(url);
  }

  /** Fetches the address in any case. If it is the same, the slot stays as it is meanwhile. */
  reload(url: string): void {
    if (url !== this.#url) this.#enter("loading", el("span", "spinner"), "Reading…");
    this.#url = url;
    this.#request?.abort();
    this.#request = new AbortController();
    void this.#fetch(url, this.#request.signal);
  }

  /** Cancels an unfinished request, which stops the server's work on it. */
  rest(): void {
    if (this.#condition === "ready") return;
    this.#url = null;
    this.#request?.abort();
    this.#request = undefined;
    this.#enter("idle");
  }

  async #fetch(url: string, signal: AbortSignal): Promise<void> {
    if (!isSettled()) await new Promise((resolve) => setTimeout(resolve, PAUSE_IN_A_GESTURE_MS));
    const answer = await ask<Answer>(url, signal);
    if (!answer) return;
    this.#request = undefined;
    if (answer instanceof ApiError) this.#refuse(url, answer);
    else this.#enter("ready");
    this.show(answer instanceof ApiError ? null : answer);
  }

  #refuse(url: string, error: ApiError): void {
    const retry = button("Try again", () => {
      this.#url = null;
      this.load(url);
    });
    const unfilter =
      current().filters.length > 0 && button("Clear the filters", () => update({ filters: [] }));
    retryLater(error, () => {
      if (url === this.#url && this.#condition === "error") this.reload(url);
    });
    if (error.meansEmpty) this.#enter("empty", message(this.emptyTitle, error.message, unfilter));
    else
      this.#enter("error", message("That could not be answered", error.message, retry, unfilter));
  }

  #enter(condition: Condition, ...status: Child[]): void {
    this.root.dataset.state = this.#condition = condition;
    this.root.ariaBusy = String(condition === "loading");
    fill(this.#status, ...status);
  }
}
