/** Polls the server for what the archive holds, and knows how far that can be trusted. */
import { ApiError, ask, retryFailed } from "./api";
import { MINUTE, SECOND, clamp } from "./span";
import type { Archive } from "./time_answers";

const POLL = 2 * SECOND;
/** A request can be lost for good, as when a tunnel dies. */
const LONGEST_POLL = MINUTE;
const USUAL_DRAIN = 5 * SECOND;
const LONGEST_DRAIN = MINUTE;
const DRAINS_TO_MISS = 3;

export class Feed {
  /** The last answer, which stays when a later request fails. */
  archive?: Archive;
  trouble?: ApiError;
  /** Whether the server once had no archive to describe. */
  hasWaited = false;
  #unansweredSince?: number;
  /** How far the server's clock is ahead of the browser's. */
  #skew = 0;
  /** By how much the archive grew, the last three times that it did. */
  #drains: number[] = [];

  /** For how long the server has owed an answer. */
  get silence(): number {
    return Date.now() - (this.#unansweredSince ?? Date.now());
  }

  /** Whether samples should have come since the newest, by the last answer. */
  get hasStopped(): boolean {
    if (!this.archive) return false;
    const { now, until, growing, late_seconds } = this.archive;
    // A fleet's hosts send at a pace of their own.
    if (late_seconds) return !growing;
    const sorted = [...this.#drains].sort((a, b) => a - b);
    const drain = clamp(sorted[(sorted.length - 1) >> 1] ?? 0, USUAL_DRAIN, LONGEST_DRAIN);
    return Date.parse(now) - Date.parse(until) > DRAINS_TO_MISS * drain;
  }

  ageOf(time: number): number {
    return Math.max(Date.now() + this.#skew - time, 0);
  }

  async follow(onAnswer: () => void): Promise<never> {
    for (;;) {
      if (!this.archive || !document.hidden) {
        await this.#poll();
        onAnswer();
      }
      await new Promise((resolve) => setTimeout(resolve, POLL));
    }
  }

  async #poll(): Promise<void> {
    this.#unansweredSince ??= Date.now();
    const patience = this.archive && AbortSignal.timeout(LONGEST_POLL);
    const answer = await ask<Archive>("api/archive", patience);
    if (!answer) return;
    this.#unansweredSince = undefined;
    if (answer instanceof ApiError) {
      this.trouble = answer;
      this.hasWaited ||= !this.archive && !answer.mayPass;
      return;
    }
    const growth = Date.parse(answer.until) - Date.parse((this.archive ?? answer).until);
    if (growth > 0) this.#drains = [...this.#drains.slice(-2), growth];
    this.#skew = Date.parse(answer.now) - Date.now();
    this.archive = answer;
    retryFailed(Boolean(this.trouble));
    this.trouble = undefined;
  }
}
