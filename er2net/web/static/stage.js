// The before/after view: the corrections lie over the original, to the right of a divider.

import { isOn, previewUrl } from "./album.js";
import * as camera from "./camera.js";
import { $, clamp, element } from "./dom.js";

const SIDES = ["left", "top", "width", "height"];
const CLICK_SLACK_PX = 5;
const SPLIT_KEYS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5, Home: -100, End: 100 };

const stage = $("stage");
/** The open photo, and the one whose pictures are on the stage. */
let wanted = null;
let shown = null;
let split = 50;
/** The index of the face that "Eyes" shows. */
let face = 0;

/** `onPoint` is offered each click, as a point of the photo, and returns whether it took it. */
export function startStage(onPoint) {
  setSplit(split);
  stage.onpointerdown = (down) => shown && down.button === 0 && drag(down, onPoint);
  stage.addEventListener("wheel", (event) => {
    const pageScrolls = document.documentElement.scrollHeight > innerHeight;
    if (pageScrolls && !event.ctrlKey) return;
    event.preventDefault();
    camera.zoom(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -100, 100) / 400), event);
  }, { passive: false });
  $("divider").onkeydown = (event) => {
    if (!(event.key in SPLIT_KEYS)) return;
    event.preventDefault();
    setSplit(split + SPLIT_KEYS[event.key]);
  };
  for (const button of $("compare").children) button.onclick = () => setSplit(Number(button.value));
  $("show-eyes").onclick = () => showFace(face);
  $("show-whole").onclick = () => camera.fit("whole");
  $("zoom-in").onclick = () => camera.zoom(1.5);
  $("zoom-out").onclick = () => camera.zoom(1 / 1.5);
}

export function drawStage(photo) {
  const isNew = photo?.id !== wanted?.id || photo?.study !== wanted?.study;
  wanted = photo;
  if (isNew || !photo) return lay(photo);
  if (shown?.id === photo.id && shown.study === photo.study) blend();
}

export function showFace(index) {
  if (!shown) return;
  face = index;
  camera.fit(shown.faces[index]?.eyes ?? "whole", [shown.width, shown.height]);
}

export const showNextFace = () => showFace((face + 1) % (shown?.faces.length || 1));

/** Puts an element at a box of the photo: left, top and, if it has them, width and height. */
export function placed(node, box, { width, height }) {
  box.forEach((value, index) => (node.style[SIDES[index]] = `${(100 * value) / (index % 2 ? height : width)}%`));
  return node;
}

/** The last photo stays until all the new pictures are decoded, so that no face shows for a moment uncleaned. */
async function lay(photo) {
  const { before = [], after = [], labels = [] } = photo ? layersOf(photo) : {};
  stage.ariaBusy = true;
  await Promise.allSettled([...before, ...after].map((image) => image.decode()));
  if (photo?.id !== wanted?.id || photo?.study !== wanted?.study) return;
  $("before").replaceChildren(...before);
  $("after").replaceChildren(...after);
  $("overlay").replaceChildren(...labels);
  stage.classList.toggle("blank", !photo);
  stage.classList.toggle("unchanged", !after.length);
  for (const id of ["show-whole", "zoom-in", "zoom-out"]) $(id).disabled = !photo;
  for (const button of $("compare").children) button.disabled = !after.length;
  $("show-eyes").disabled = !photo?.faces.length;
  blend();
  if (photo) showFace(mostTelling(photo));
  stage.ariaBusy = photo ? false : null;
}

function layersOf(photo) {
  const image = (file, box, alt = "") => placed(element("img", { src: previewUrl(photo, file), alt }), box, photo);
  const layers = { before: [image("whole.jpg", [0, 0, photo.width, photo.height], photo.name)], after: [], labels: [] };
  photo.faces.forEach(({ box, eyes, status }, index) => {
    const [number, [x, y]] = [index + 1, camera.middle(eyes)];
    const label = element("span", { className: "number", textContent: number });
    layers.before.push(image(`before-${number}.jpg`, box));
    if (status === "cleaned") layers.after.push(Object.assign(image(`after-${number}.png`, box), { number }));
    if (photo.faces.length > 1) layers.labels.push(placed(label, [x, y - 0.6 * camera.distance(eyes)], photo));
  });
  return layers;
}

function blend() {
  shown = wanted;
  for (const image of $("after").children) image.style.opacity = isOn(shown, image.number) ? shown.strength : 0;
}

/** The face marked last, or else the largest of those in doubt, or of those cleaned, or of all. */
function mostTelling({ faces, eyes }) {
  const isMarked = (each) => [`${each.eyes}`, `${[...each.eyes].reverse()}`].includes(`${eyes.at(-1)}`);
  const kinds = [isMarked, (each) => each.doubts.length, (each) => each.status === "cleaned"];
  const candidates = kinds.map((kind) => faces.filter(kind)).find((some) => some.length) ?? [...faces];
  return faces.indexOf(candidates.sort((a, b) => camera.distance(b.eyes) - camera.distance(a.eyes))[0]);
}

function setSplit(value) {
  split = clamp(value, 0, 100);
  stage.style.setProperty("--split", `${split}%`);
  stage.dataset.split = $("divider").ariaValueNow = Math.round(split);
  const part = split % 100 ? 50 : split;
  for (const button of $("compare").children) button.ariaPressed = Number(button.value) === part;
}

/** Dragging the divider moves it, and dragging elsewhere moves the photo. A click brings the divider. */
function drag(down, onPoint) {
  const box = stage.getBoundingClientRect();
  const splitAt = (event) => setSplit((100 * (event.clientX - box.left)) / box.width);
  const onDivider = $("divider").contains(down.target);
  let last = down;
  stage.setPointerCapture(down.pointerId);
  stage.onpointermove = (event) => {
    const [dx, dy] = [last.clientX - event.clientX, last.clientY - event.clientY];
    if (event.pointerId !== down.pointerId || (last === down && Math.hypot(dx, dy) < CLICK_SLACK_PX)) return;
    last = event;
    if (onDivider) splitAt(event);
    else camera.pan(dx, dy);
  };
  stage.onpointerup = stage.onpointercancel = (event) => {
    stage.onpointermove = stage.onpointerup = stage.onpointercancel = null;
    if (onDivider) $("divider").blur(); // So that the arrows go on stepping through the photos.
    if (event.type === "pointerup" && last === down && !onPoint(camera.pointAt(event))) splitAt(event);
  };
}
