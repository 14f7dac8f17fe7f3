// The page's copy of the server's photos. The server holds every choice, so a reload loses nothing.

const BUSY_POLL_MS = 80;
const IDLE_POLL_MS = 1500;

/** By id, in the order of their upload. */
export const photos = new Map();
/** Sends `change` after any change to `photos`, and `online` or `offline` after each poll. */
export const events = new EventTarget();

/** Choices that the server has not confirmed yet, by id. */
const unsaved = new Map();
let writing = Promise.resolve();
let polling = Promise.resolve();
let version = -1;
let wake = () => {};
let stale = false;

export const changed = () => events.dispatchEvent(new Event("change"));
export const previewUrl = (photo, file) => `photos/${photo.id}/${photo.study}/${file}`;
export const inGroup = (group) => [...photos.values()].filter((photo) => photo.group === group);
export const isOn = (photo, number) => photo.chosen === null || photo.chosen.includes(number);
export const hasUnsaved = () => unsaved.size > 0;
/** Resolves once the server knows of every change made so far. */
export const saved = () => writing;

export function isChanged(photo) {
  return photo.strength > 0 && photo.faces.some((face, index) => face.status === "cleaned" && isOn(photo, index + 1));
}

/** A body that is not a file is sent as JSON. A refusal throws the server's cause. */
export async function request(method, url, body) {
  const options = { method, body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(url, options).catch(() => {
    throw new Error("er2net does not answer");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ error: `er2net answered with error ${response.status}` }));
  throw new Error(refusal.error);
}

/** Shows at once, and is saved behind the scenes. */
export function choose(id, choices) {
  const { strength, chosen } = { ...photos.get(id), ...choices };
  const latest = { strength, chosen };
  unsaved.set(id, latest);
  photos.set(id, { ...photos.get(id), ...latest });
  changed();
  return inTurn(async () => {
    if (unsaved.get(id) !== latest) return;
    const answer = await write(`photos/${id}/choices`, latest).finally(() => {
      if (unsaved.get(id) === latest) unsaved.delete(id);
    });
    accept(answer);
  });
}

export function mark(id, eyes) {
  return inTurn(async () => {
    accept(await write(`photos/${id}/eyes`, { eyes }));
    changed();
  });
}

export function remove(ids) {
  return inTurn(async () => {
    await request("DELETE", "photos", { ids });
    await poll();
  });
}

export function refresh() {
  stale = true;
  wake();
}

export async function follow() {
  for (;;) {
    stale = false;
    const reached = await poll().then(() => true, (error) => console.warn(error));
    events.dispatchEvent(new Event(reached ? "online" : "offline"));
    await new Promise((resolve) => setTimeout(resolve, BUSY_POLL_MS));
    if (reached && (stale || inGroup("waiting").length)) continue;
    await new Promise((resolve) => setTimeout((wake = resolve), IDLE_POLL_MS));
  }
}

/** Resolves once `photos` holds what the server had when this was called. */
export function poll() {
  polling = polling.catch(() => {}).then(fetchNews);
  return polling;
}

async function fetchNews() {
  const news = await (await request("GET", `photos?since=${version}`)).json();
  version = news.version;
  if (!news.ids) return;
  for (const photo of news.changed) accept(photo);
  const kept = new Set(news.ids);
  for (const id of photos.keys()) if (!kept.has(id)) photos.delete(id);
  changed();
}

function accept(photo) {
  const isNewer = photo.version > (photos.get(photo.id)?.version ?? 0);
  if (isNewer) photos.set(photo.id, { ...photo, ...unsaved.get(photo.id) });
}

async function write(url, body) {
  return (await request("PUT", url, body)).json();
}

function inTurn(work) {
  const result = writing.then(work);
  writing = result.catch(() => {});
  return result;
}
