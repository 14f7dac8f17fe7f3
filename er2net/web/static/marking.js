// Two clicks, or the arrows and Enter, give the eyes of a face that was missed.

import * as album from "./album.js";
import * as camera from "./camera.js";
import { $, element, toast } from "./dom.js";
import { placed } from "./stage.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [STEP_PX, FINE_STEP_PX] = [16, 2];

/** While marking: the photo, and the points so far. */
let session = null;

export const markedId = () => session?.photo.id;

export function startMarking(photo, byKeyboard) {
  session = { photo, points: [] };
  if (camera.looksAt()) camera.fit("whole");
  draw(byKeyboard ? "Aim at one eye with the arrows, and press Enter" : "Click the centre of one eye");
  $("stage").classList.toggle("aiming", byKeyboard);
  $("stage").focus({ preventScroll: true });
  $("stage").scrollIntoView({ block: "nearest" });
}

export function stopMarking() {
  session = null;
  draw("");
  for (const pin of $("overlay").querySelectorAll(".pin")) pin.remove();
}

/** Returns whether marking is under way. */
export function takePoint(point) {
  if (!session) return false;
  const { photo, points } = session;
  const [x, y] = point.map(Math.round);
  if (points.length === 2 || x < 0 || y < 0 || x > photo.width || y > photo.height) return true;
  points.push([x, y]);
  $("overlay").append(placed(element("span", { className: "pin" }), [x, y], photo));
  draw(points.length === 1 ? "Now the other eye" : "Cleaning…");
  if (points.length === 2) finish(session);
  return true;
}

/** Returns whether the key was one of those for marking. */
export function markingKey(event) {
  if (!session) return false;
  const step = event.shiftKey ? FINE_STEP_PX : STEP_PX;
  if (event.key === "Escape") stopMarking();
  else if (event.target !== $("stage")) return false;
  else if (event.key === "Enter") takePoint(camera.pointAt());
  else if (event.key in STEPS) camera.pan(...STEPS[event.key].map((sign) => sign * step));
  else return false;
  $("stage").classList.add("aiming");
  return true;
}

async function finish(own) {
  const { photo, points } = own;
  await album.mark(photo.id, [...photo.eyes, points.flat()]).catch((error) => toast(`Not marked: ${error.message}.`));
  if (session === own) stopMarking();
}

function draw(prompt) {
  $("prompt").textContent = prompt;
  $("stage").classList.toggle("marking", session !== null);
  $("mark").textContent = session ? "Cancel marking" : "Mark a missed face";
  camera.setFree(session !== null);
}
