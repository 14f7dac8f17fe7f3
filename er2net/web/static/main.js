// Joins the parts, and keeps track of the open photo.

import * as album from "./album.js";
import { $, confirmed, counted, say, toast } from "./dom.js";
import { downloadAll } from "./downloads.js";
import { drawGallery, ordered, tileOf } from "./gallery.js";
import { startKeys } from "./keys.js";
import { markedId, stopMarking, takePoint } from "./marking.js";
import { drawPanel, startPanel } from "./panel.js";
import { drawStage, startStage } from "./stage.js";
import { cancelUploads, queued, startUploads } from "./uploads.js";
import { verdict } from "./words.js";

let selected = Number(sessionStorage.selected) || null;
/** Until the user turns to a photo, the end of a batch opens the first in the gallery. */
let isAttended = selected !== null;
let wasBusy = false;

function draw() {
  const [photos, pending] = [ordered(), queued() + album.inGroup("waiting").length];
  const hasEnded = wasBusy && !pending;
  if (!photos.some(({ id }) => id === selected) || (hasEnded && !isAttended)) selected = photos[0]?.id ?? null;
  const index = photos.findIndex(({ id }) => id === selected);
  const photo = photos[index] ?? null;
  sessionStorage.selected = selected;
  wasBusy = pending > 0;
  if (markedId() && markedId() !== selected) stopMarking();

  document.body.className = album.photos.size || pending ? "has-photos" : "is-empty";
  $("name").textContent = $("name").title = photo?.name ?? "";
  $("position").textContent = photo ? `${index + 1} of ${photos.length}` : "";
  $("previous").disabled = index <= 0;
  $("next").disabled = index + 1 >= photos.length;
  $("download-all").disabled = pending > 0 || !photo;
  $("placeholder").textContent = pending || photo ? "Looking for glare…" : "No file could be read.";
  drawStatus(photos.length, pending);
  drawGallery(selected, (id) => select(id, true));
  drawStage(photo);
  drawPanel(photo);
  if (hasEnded) say(`Finished. ${$("summary").textContent}`);
}

function drawStatus(ready, pending) {
  const [failed, review] = ["failed", "review"].map((group) => album.inGroup(group).length);
  const done = ready + failed;
  const parts = [counted(ready, "photo"), review && `${review} worth a second look`, failed && `${failed} failed`];
  $("summary").textContent = pending ? `${done} of ${done + pending} done` : parts.filter(Boolean).join(" · ");
  Object.assign($("progress"), { hidden: !pending, max: done + pending || 1, value: done });
}

function select(id, showStage) {
  const hadFocus = document.activeElement === tileOf(selected);
  selected = id;
  draw();
  if (hadFocus) tileOf(id).focus({ preventScroll: true });
  const isBeside = getComputedStyle($("gallery")).overflowY === "auto";
  if (isBeside || showStage) (isBeside ? tileOf(id) : $("viewer")).scrollIntoView({ block: "nearest" });
  say(`${$("name").textContent}, ${$("position").textContent}. ${verdict(album.photos.get(id))}`);
}

function neighbour(step) {
  const photos = ordered();
  return photos[photos.findIndex(({ id }) => id === selected) + step]?.id;
}

async function removeOne() {
  const { id, name } = album.photos.get(selected);
  if (!(await confirmed(`Remove ${name} from this page?`))) return;
  const next = neighbour(1) ?? neighbour(-1);
  if (next) select(next);
  await album.remove([id]);
}

async function removeAll() {
  if (!(await confirmed("Remove all photos from this page?"))) return;
  await cancelUploads();
  await album.remove([...album.photos.keys()]);
}

const reporting = (work) => () => work().catch((error) => toast(`Not removed: ${error.message}.`));

$("previous").onclick = () => select(neighbour(-1));
$("next").onclick = () => select(neighbour(1));
$("remove").onclick = reporting(removeOne);
$("remove-all").onclick = reporting(removeAll);
$("clear-failed").onclick = reporting(() => album.remove(album.inGroup("failed").map(({ id }) => id)));
$("download-all").onclick = downloadAll;
$("show-keys").onclick = () => $("keys").showModal();
for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close(button.dataset.close);
}
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (isAttended = selected !== null), true);
addEventListener("beforeunload", (event) => {
  if (queued() || album.hasUnsaved()) event.preventDefault();
});
album.events.addEventListener("change", draw);
album.events.addEventListener("online", () => ($("offline").hidden = true));
album.events.addEventListener("offline", () => ($("offline").hidden = false));

startUploads();
startStage(takePoint);
startPanel();
startKeys();
album.follow();
