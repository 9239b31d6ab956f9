/** Narrows the filters to something that was clicked, and remembers what it was called. */
import type { Pair, Query } from "./api";
import type { Filter } from "./state";

/** The value picks exactly the thing, such as by its UID. The name is what the user saw. */
export type Choice = readonly [key: Filter, value: string, name?: string | null];

const names = new Map<string, string>();

export const nameOfFilter = ([key, value]: Pair): string => names.get(`${key}=${value}`) ?? value;

/** Two filters of one kind match either value, so a choice replaces those of its kind. */
export function narrow(filters: Query, ...chosen: Choice[]): Query {
  for (const [key, value, name] of chosen) if (name) names.set(`${key}=${value}`, name);
  const kept = filters.filter(([key]) => !chosen.some(([own]) => own === key));
  return [...kept, ...chosen.map(([key, value]): Pair => [key, value])];
}

export const withoutEvent = (query: Query): Query => query.filter(([key]) => key !== "event");
