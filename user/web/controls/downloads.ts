/** The menu that downloads what the page shows, in other formats. */
import { ApiError, address, askForFile } from "../base/api";
import { byId, el, fill } from "../base/dom";
import { diffQuery, rangeQuery, type Scene } from "../base/scene";
import { warningList } from "../base/slot";
import { tokenHeaders } from "../base/token";

const TIME_TO_SAVE_MS = 60_000;

/** A browser that follows a link sends no token, so the page fetches the file for it. */
async function save(link: HTMLAnchorElement): Promise<void> {
  const name = link.pathname.split("/").at(-1) ?? "";
  const notice = el("div", "", warningList([`preparing ${name}`]));
  byId("notices").append(notice);
  const file = await askForFile(link.pathname + link.search);
  if (file instanceof ApiError) {
    fill(notice, warningList([`${name} was not saved: ${file.message}`]));
    byId("notices").append(notice);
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
      if (!tokenHeaders()) return;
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
