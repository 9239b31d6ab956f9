/** The row above the chart: each time of each finding, and the time that was not scanned. */
import { button, byId, el, fill, titled } from "../base/dom";
import { clockOf, sentence } from "../base/format";
import { overlap, overlaps, parseSpan, placeIn, type Span } from "../base/span";
import type { Finding } from "../base/time_answers";
import { layOutLabels } from "./mark_layout";
import { placeOver } from "./ranges";

interface Mark {
  readonly span: Span;
  readonly title: string;
  readonly bar: HTMLElement;
  readonly label: HTMLElement;
}

export class Marks {
  #marks: Mark[] = [];
  #look = "";

  /** Replaces the marks, unless they would be the same: one of them may have the focus. */
  set(findings: Finding[], utc: boolean, select: (index: number, time: Span) => void): void {
    const look = JSON.stringify([
      utc,
      findings.map(({ title, since, times }) => [title, since, times]),
    ]);
    if (look === this.#look) return;
    this.#look = look;
    const all = findings.flatMap((finding, index) =>
      finding.times.map((time) => {
        const [span, title] = [parseSpan(time), sentence(finding.title)];
        const when = finding.times.length > 1 ? `, at ${clockOf(span.since, utc)}` : "";
        const label = button(el("b", "", String(index + 1)), () => select(index, span), "mark");
        label.append(el("span", "", title));
        label.title = label.ariaLabel = `Finding ${index + 1}: ${title}${when}`;
        const isWorst = time.since === finding.since;
        return { span, title, label, bar: el("div", "mark-bar"), isWorst };
      }),
    );
    // Where the room is short, each finding's worst time gets its label first.
    this.#marks = all.sort((a, b) => Number(b.isWorst) - Number(a.isWorst));
    fill(byId("marks"), ...all.flatMap(({ bar, label }) => [bar, label]));
  }

  place(view: Span): void {
    const width = byId("marks").clientWidth;
    const seen = this.#marks.filter(({ span }) => overlaps(span, view));
    const wishes = seen.map(({ span, title }) => ({
      x: Math.max(placeIn(view, span.since), 0) * width,
      letters: title.length,
    }));
    for (const { span, bar, label } of this.#marks) {
      placeOver(view, span, bar);
      label.hidden = !overlaps(span, view);
    }
    const boxes = layOutLabels(wishes, width);
    seen.forEach(({ label }, index) => {
      const box = boxes[index];
      label.hidden = !box;
      if (!box) return;
      label.classList.toggle("bare", !box.hasTitle);
      label.classList.toggle("leftward", box.isLeftward);
      label.style.left = `${box.isLeftward ? box.right : box.left}px`;
      label.style.maxWidth = `${box.right - box.left}px`;
    });
  }
}

/** Says why `recorded` has no marks outside `scanned`, lest that be read as no findings. */
export function showUnscanned(view: Span, recorded: Span, scanned: Span | null, why: string): void {
  const parts = scanned
    ? [
        { since: 0, until: scanned.since },
        { since: scanned.until, until: Infinity },
      ]
    : [recorded];
  const notes = parts.map((part) => {
    const note = titled(why, el("div", "", el("span", "", why)));
    placeOver(view, overlap(part, recorded), note);
    return !note.hidden && note;
  });
  fill(byId("unmarked"), ...notes);
}
