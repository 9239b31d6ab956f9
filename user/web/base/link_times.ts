/** A link may spell its times in any way that the commands accept, so the server parses them. */
import { ApiError, address, ask } from "./api";
import { parseSpan } from "./span";
import { SPANS } from "./state";

/** A Unix time of ten digits is in seconds, and one of more than 13 is in micro- or nanoseconds. */
const MILLISECONDS = /^(\d{1,9}|\d{11,13})$/;

/**
 * Returns the fragment with its times in milliseconds. An invalid range is left out, and adds a
 * message to `problems`.
 */
export async function withPlainTimes(hash: string, problems: string[]): Promise<string> {
  const given = new URLSearchParams(hash.slice(1));
  for (const [first, last] of Object.values(SPANS)) {
    const [since, until] = [given.get(first), given.get(last)];
    const isPlain = [since, until].every((text) => MILLISECONDS.test(text ?? ""));
    if (since === null || isPlain) continue;
    const answer = await ask<{ since: string; until: string }>(
      address("api/span", [
        ["since", since],
        ["until", until ?? "now"],
      ]),
    );
    if (answer instanceof ApiError) {
      problems.push(
        `the link's "${first}" and "${last}" are not a range of time: ${answer.message}`,
      );
      given.delete(first);
      given.delete(last);
    } else if (answer) {
      given.set(first, String(parseSpan(answer).since));
      given.set(last, String(parseSpan(answer).until));
    }
  }
  return `#${given.toString()}`;
}
