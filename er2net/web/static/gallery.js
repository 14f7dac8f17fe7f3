// The thumbnails, with the photos that need a second look first.

import { inGroup, isChanged, previewUrl } from "./album.js";
import { $, capitalised, fromTemplate } from "./dom.js";
import { caption } from "./words.js";

const GROUPS = ["review", "failed", "cleaned", "no_glare"];
/** By id, each list item and the state of the photo that it shows. */
const drawn = new Map();

/** The photos that can be opened, in the gallery's order. */
export const ordered = () => GROUPS.filter((group) => group !== "failed").flatMap(inGroup);
export const tileOf = (id) => drawn.get(id)?.item.firstElementChild;

export function drawGallery(selected, select) {
  const stale = new Set(drawn.keys());
  for (const group of GROUPS) {
    const [section, members] = [$(`group-${group}`), inGroup(group)];
    section.hidden = !members.length;
    section.querySelector("h3 span").textContent = members.length;
    let next = null;
    for (const photo of members.reverse()) {
      const item = drawItem(photo, select);
      if (!item.isConnected) section.querySelector("ul").insertBefore(item, next);
      stale.delete(photo.id);
      next = item;
    }
  }
  for (const id of stale) {
    drawn.get(id).item.remove();
    drawn.delete(id);
  }
  const [was, current] = [$("gallery").querySelector("[aria-current]"), tileOf(selected)];
  if (was === current) return;
  if (was) Object.assign(was, { ariaCurrent: null, tabIndex: -1 });
  if (current) Object.assign(current, { ariaCurrent: "true", tabIndex: 0 });
}

function drawItem(photo, select) {
  const before = drawn.get(photo.id);
  if (before?.photo === photo) return before.item;
  const item = before?.item ?? fromTemplate(photo.error ? "failure" : "tile");
  drawn.set(photo.id, { item, photo });
  item.title = photo.name;
  item.querySelector(".name").textContent = photo.error ? photo.name : photo.name.split("/").at(-1);
  item.querySelector(".hint").textContent = photo.error ? capitalised(photo.error) : caption(photo);
  if (photo.error) return item;
  const [original, cleaned] = item.querySelectorAll("img");
  if (!before) Object.assign(item.firstElementChild, { tabIndex: -1, onclick: () => select(photo.id) });
  if (before?.photo.study !== photo.study) {
    original.src = previewUrl(photo, "thumbnail.jpg");
    if (photo.status === "cleaned") cleaned.src = previewUrl(photo, "thumbnail-after.jpg");
  }
  cleaned.hidden = !isChanged(photo);
  cleaned.style.opacity = photo.strength;
  return item;
}
