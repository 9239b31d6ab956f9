/** The menu that downloads what the page shows, in other formats. */
import { ApiError, address, askForFile } from "../base/api";
import { button, byId, el, fill } from "../base/dom";
import { diffQuery, rangeQuery, type Scene } from "../base/scene";
import { warningList } from "../base/slot";

const TIME_TO_SAVE_MS = 60_000;

/**
 * The page fetches the file itself, because a browser that follows a link sends no token, and does
 * not say why a download failed.
 */
async function save(link: HTMLAnchorElement): Promise<void> {
  const name = link.pathname.split("/").at(-1) ?? "";
  const notice = el("div", "", warningList([`preparing ${name}`]));
  fill(byId("download-notice"), notice);
  const file = await askForFile(link.pathname + link.search);
  if (file instanceof ApiError) {
    const close = button("×", () => notice.remove(), "icon");
    close.ariaLabel = "Dismiss";
    fill(notice, warningList([`the download of ${name} failed: ${file.message}`]), close);
    byId("download-notice").append(notice);
    return;
  }
  notice.remove();
  const href = URL.createObjectURL(file);
  Object.assign(el("a", ""), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), TIME_TO_SAVE_MS);
}

export function downloads(scene: () => Scene): () => void {
  const menu = byId("downloads", HTMLDetailsElement);
  const link = (id: string): HTMLAnchorElement => byId(id, HTMLAnchorElement);
  addEventListener("click", (event) => {
    if (event.target !== menu.firstElementChild) menu.open = false;
  });
  for (const each of menu.querySelectorAll("a"))
    each.addEventListener("click", (event) => {
      event.preventDefault();
      void save(each);
    });
  menu.addEventListener("keydown", (event) => {
    if (event.key === "Escape") menu.open = false;
  });

  return () => {
    const { reverse, color } = scene().state;
    const query = rangeQuery(scene());
    const sides = diffQuery(scene());
    link("download-svg").href = sides
      ? address("download/diff.svg", sides, { reverse })
      : address("download/flame.svg", query, { reverse, color });
    link("download-pprof").href = address("download/profile.pb.gz", query);
    link("download-folded").href = address("download/profile.folded", query);
  };
}
