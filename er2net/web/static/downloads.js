// Saving results. Each waits for the latest choices to reach the server.

import { request, saved } from "./album.js";
import { $, capitalised, element, toast } from "./dom.js";

const BLOB_LIFE_MS = 60_000;

export async function download(photo, button, layer = false) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = true;
  const query = new URLSearchParams({ format: $("format").value, ...(layer && { layer }) });
  try {
    await saved();
    const response = await request("GET", `photos/${photo.id}/result?${query}`);
    const url = URL.createObjectURL(await response.blob());
    save(url, decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]));
    setTimeout(() => URL.revokeObjectURL(url), BLOB_LIFE_MS);
    const notes = JSON.parse(response.headers.get("X-Notes"));
    if (notes.length) toast(`${capitalised(notes.join("; "))}.`);
  } catch (error) {
    toast(`Not downloaded: ${error.message}.`);
  } finally {
    button.ariaBusy = false;
  }
}

/** The browser streams it to the disk, and shows the progress. */
export async function downloadAll() {
  await saved();
  save(`photos.zip?format=${$("format").value}`, "cleaned.zip");
  toast("Writing cleaned.zip. Leave er2net running until your browser has finished the download.");
}

function save(href, name) {
  element("a", { href, download: name }).click();
}
