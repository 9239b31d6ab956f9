/** Builds the addresses of requests to the server, and sends them. */
import type { Span } from "./span";
import { tokenHeaders } from "./token";

export type Pair = readonly [key: string, value: string];
export type Query = readonly Pair[];

const UNREACHED = 0;
const UNAUTHORIZED = 401;
const NOT_FOUND = 404;
const BAD_GATEWAY = 502;
const UNAVAILABLE = 503;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }

  get meansStranger(): boolean {
    return this.status === UNAUTHORIZED;
  }

  get meansEmpty(): boolean {
    return this.status === NOT_FOUND;
  }

  /** Whether the fault lies with the way to the server, and not with what was asked. */
  get mayPass(): boolean {
    return [UNREACHED, UNAUTHORIZED, BAD_GATEWAY, UNAVAILABLE].includes(this.status);
  }
}

const retries = new Map<ApiError, () => void>();

/** Has `retry` called once there is reason to think that the request would now succeed. */
export function retryLater(error: ApiError, retry: () => void): void {
  if (!error.meansEmpty) retries.set(error, retry);
}

/** Call it when the server has answered. After an outage, any error may have been due to that. */
export function retryFailed(wasOut: boolean): void {
  for (const [error, retry] of [...retries]) {
    if (!wasOut && !error.mayPass) continue;
    retries.delete(error);
    retry();
  }
}

export const spanQuery = (span: Span): Query => [
  ["since", new Date(span.since).toISOString()],
  ["until", new Date(span.until).toISOString()],
];

export const sideQuery = (side: "base" | "new", span: Span): Query =>
  spanQuery(span).map(([key, value]) => [side, `${key}=${value}`]);

/**
 * Builds a request's address, leaving out options that are false or empty. The address is relative,
 * so that it works behind a proxy.
 */
export function address(
  path: string,
  query: Query,
  options: Record<string, string | number | boolean> = {},
): string {
  const parameters = new URLSearchParams(query.map((pair) => [...pair]));
  for (const [key, value] of Object.entries(options))
    if (value !== false && value !== "") parameters.append(key, String(value));
  return `${path}?${parameters.toString()}`;
}

async function refusalOf(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => ({}))) as { error?: string };
  if (body.error) return new ApiError(body.error, response.status);
  // A proxy's "not found" does not mean that nothing was recorded.
  const status = response.status === NOT_FOUND ? UNREACHED : response.status;
  return new ApiError(`the server answered ${response.status}`, status);
}

function request<Answer>(
  url: string,
  read: (response: Response) => Promise<Answer>,
  signal?: AbortSignal,
): Promise<Answer | ApiError> {
  // The page's own address may hold a password, and fetch() refuses such an address.
  const absolute = new URL(url, location.origin + location.pathname);
  return fetch(absolute, { signal, headers: tokenHeaders() })
    .then(async (response) => (response.ok ? read(response) : refusalOf(response)))
    .catch(
      () => new ApiError("the server cannot be reached. Is `flamelog serve` running?", UNREACHED),
    );
}

/** Fetches a JSON answer. Returns an ApiError on failure, and null if it was aborted. */
export async function ask<Answer>(
  url: string,
  signal?: AbortSignal,
): Promise<Answer | ApiError | null> {
  const outcome = await request(url, (response) => response.json() as Promise<Answer>, signal);
  return signal?.aborted ? null : outcome;
}

export const askForFile = (url: string): Promise<Blob | ApiError> =>
  request(url, (response) => response.blob());
