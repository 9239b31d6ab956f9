import { address } from "../base/api";
import { byId } from "../base/dom";
import { diffQuery, rangeQuery, type Scene } from "../base/scene";

export function downloads(scene: () => Scene): () => void {
  const menu = byId("downloads", HTMLDetailsElement);
  const link = (id: string): HTMLAnchorElement => byId(id, HTMLAnchorElement);
  addEventListener("click", (event) => {
    if (event.target !== menu.firstElementChild) menu.open = false;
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
