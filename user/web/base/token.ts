/**
 * The token of the link that `serve` printed. It leaves the address at once, so that a link to a
 * view gives no access. A cookie would be sent to every other port of the host, and storage is not.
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
