// From chosen and dropped files and folders to the server, one at a time, so that their order holds.

import { changed, poll, refresh, request } from "./album.js";
import { $, counted, toast } from "./dom.js";

const HEAD_BYTES = 16;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
/** Each has a `name`, with the folders that were added with it, and a `file`, which is null if it is unreadable. */
const queue = [];
let draining = Promise.resolve();

export const queued = () => queue.length;

export function startUploads() {
  for (const button of document.querySelectorAll("[data-pick]")) button.onclick = () => $(button.dataset.pick).click();
  for (const input of [$("files"), $("folder")]) {
    input.onchange = () => {
      const entries = [...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
      input.value = "";
      add(entries);
    };
  }
  // On reaching another element only `dragenter` fires, and a drop at that moment depends on it.
  for (const type of ["dragenter", "dragover"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      $("dropping").hidden = false;
    });
  }
  addEventListener("dragleave", (event) => ($("dropping").hidden ||= !event.relatedTarget));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    $("dropping").hidden = true;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (items.length) add((await Promise.all(items.map(dropped))).flat());
  });
}

/** Resolves once the file that was on its way has arrived. */
export function cancelUploads() {
  queue.length = Math.min(queue.length, 1);
  return draining;
}

function dropped(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? walk(entry) : [{ name: file.name, file }];
}

async function walk(entry) {
  const name = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ name, file: await new Promise((resolve, reject) => entry.file(resolve, reject)) }];
    const reader = entry.createReader();
    const children = [];
    // A reader hands over only some of a folder's entries at a time.
    for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
      children.push(...some.filter((child) => child.isFile || !child.name.startsWith(".")));
    }
    return (await Promise.all(children.map(walk))).flat();
  } catch {
    return [{ name, file: null, isFolder: entry.isDirectory }];
  }
}

function add(entries) {
  const inHiddenFolder = ({ name }) => name.split("/").slice(1, -1).some((part) => part.startsWith("."));
  const wanted = entries.filter((entry) => !inHiddenFolder(entry)).sort((a, b) => byName(a.name, b.name));
  if (!wanted.length) return toast("There are no files in that folder.");
  const running = queue.length > 0;
  for (const entry of wanted) queue.push(entry);
  changed();
  if (!running) draining = drain();
}

async function drain() {
  let ignored = 0;
  try {
    while (queue.length) {
      const entry = queue[0];
      if ((await send(entry)) === "ignored" && !entry.name.includes("/.")) ignored += 1;
      if (queue.length === 1) await poll(); // Else the batch would seem finished for a moment.
      queue.shift();
      refresh();
    }
    if (ignored) toast(`Took only the photos, and left out ${counted(ignored, "other file")}.`);
  } catch (error) {
    toast(`${counted(queue.length, "file")} could not be added: ${error.message}.`);
    queue.length = 0;
  } finally {
    changed();
  }
}

async function send({ name, file, isFolder }) {
  const query = new URLSearchParams({ name });
  const start = await file?.slice(0, HEAD_BYTES).arrayBuffer().catch(() => null);
  const head = start ? [...new Uint8Array(start)] : null;
  const offer = { size: file?.size ?? 0, head, in_folder: name.includes("/") && !isFolder };
  const { answer } = await (await request("POST", `offers?${query}`, offer)).json();
  if (answer !== "wanted") return answer;
  // The file may go while it is read, as with a memory card. If it is the server that went, this fails too.
  const reportUnreadable = () => request("POST", `offers?${query}`, { ...offer, head: null });
  await request("POST", `photos?${query}`, file).catch(reportUnreadable);
  return answer;
}
