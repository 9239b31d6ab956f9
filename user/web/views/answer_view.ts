/** Shows an answer as elements, and rebuilds them only when something in them changes. */
import type { Warned } from "../base/answers";
import { el, fill, type Child } from "../base/dom";
import { Slot, warningList } from "../base/slot";
import { current } from "../base/store";
import { isDark } from "../base/theme";

export class AnswerView<Answer extends Warned> {
  readonly #content = el("div", "content");
  readonly #slot: Slot<Answer>;
  #answer: Answer | null = null;
  #look = "";
  /** Is called with each new answer, and with null when there is none. */
  onAnswer?: (answer: Answer | null) => void;

  constructor(
    root: HTMLElement,
    emptyTitle: string,
    private readonly build: (answer: Answer) => Child[],
    private readonly showsWarnings = true,
  ) {
    root.append(this.#content);
    this.#slot = new Slot<Answer>(
      root,
      (answer) => {
        this.#answer = answer;
        this.#draw();
        this.onAnswer?.(answer);
      },
      emptyTitle,
    );
  }

  get answer(): Answer | null {
    return this.#answer;
  }

  load(url: string): void {
    this.#slot.load(url);
    if (this.#look !== lookNow()) this.#draw();
  }

  rest(): void {
    this.#slot.rest();
  }

  #draw(): void {
    const answer = this.#answer;
    const warnings = answer && this.showsWarnings && warningList(answer.warnings);
    this.#look = lookNow();
    fill(this.#content, warnings, ...(answer ? this.build(answer) : []));
  }
}

function lookNow(): string {
  const { sort, search, utc } = current();
  return JSON.stringify([sort, search, utc, isDark()]);
}
