/**
 * Keeps the token from the link that `serve` printed. The token is removed from the address at
 * once, so that sharing a link does not give access. It is kept in the browser's storage, because a
 * cookie would also be sent to every other port of the host.
 */
const KEY = `flamelog-token:${location.pathname}`;

export function takeTokenFromAddress(): void {
  const given = new URLSearchParams(location.hash.slice(1));
  const token = given.get("token");
  if (token === null) return;
  if (/^\w+$/.test(token)) localStorage.setItem(KEY, token);
  given.delete("token");
  history.replaceState(null, "", `#${given.toString()}`);
}

export function tokenHeaders(): Record<string, string> | undefined {
  const token = localStorage.getItem(KEY);
  return token ? { "Flamelog-Token": token } : undefined;
}
