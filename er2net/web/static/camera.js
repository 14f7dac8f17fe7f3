// Which part of the photo the stage shows. Points are [x, y] in pixels of the upright photo.

import { $, clamp } from "./dom.js";

/** The width and height that the view of a face holds, in eye distances. */
const FACE_SPAN = [2.7, 1.5];
/** In screen pixels to a photo's pixel. */
const MAX_FACE_SCALE = 6;
const MAX_SCALE = 16;

const stage = $("stage");
let size = [1, 1];
let centre = [0, 0];
let scale = 1;
/** A face's eyes or "whole" for as long as the view is fitted to that, and null once it has been moved. */
let target = "whole";
/** Whether any point may come to the middle, though that shows the ground beside the photo. */
let isFree = false;

export const middle = ([[x1, y1], [x2, y2]]) => [(x1 + x2) / 2, (y1 + y2) / 2];
export const distance = ([[x1, y1], [x2, y2]]) => Math.hypot(x2 - x1, y2 - y1);
export const looksAt = () => target;

const room = () => [stage.clientWidth, stage.clientHeight];
const scaleToHold = (span) => Math.min(...room().map((length, axis) => length / span[axis]));
const wholeScale = () => Math.min(scaleToHold(size), MAX_FACE_SCALE);

export function fit(to, photoSize = size) {
  [target, size] = [to, photoSize];
  draw();
}

export function setFree(free) {
  isFree = free;
  draw();
}

export function pan(dx, dy) {
  [target, centre] = [null, [centre[0] + dx / scale, centre[1] + dy / scale]];
  draw();
}

/** The point under the pointer, or else the middle, stays where it is. */
export function zoom(factor, pointer) {
  const [pivot, next] = [pointAt(pointer), clamp(scale * factor, wholeScale(), MAX_SCALE)];
  centre = centre.map((value, axis) => pivot[axis] + ((value - pivot[axis]) * scale) / next);
  [target, scale] = [null, next];
  draw();
}

export function pointAt(pointer) {
  if (!pointer) return centre;
  const box = stage.getBoundingClientRect();
  const offset = [pointer.clientX - box.left - box.width / 2, pointer.clientY - box.top - box.height / 2];
  return centre.map((value, axis) => value + offset[axis] / scale);
}

function draw() {
  if (!stage.clientWidth) return;
  if (target === "whole") [centre, scale] = [size.map((length) => length / 2), wholeScale()];
  else if (target) {
    const span = FACE_SPAN.map((share) => share * distance(target));
    [centre, scale] = [middle(target), clamp(scaleToHold(span), wholeScale(), MAX_FACE_SCALE)];
  }
  centre = centre.map((value, axis) => {
    const margin = isFree ? 0 : Math.min(room()[axis] / scale, size[axis]) / 2;
    return clamp(value, margin, size[axis] - margin);
  });
  const [left, top] = room().map((length, axis) => `${length / 2 - centre[axis] * scale}px`);
  const [width, height] = size.map((length) => `${length * scale}px`);
  for (const world of stage.querySelectorAll(".world")) Object.assign(world.style, { left, top, width, height });
  $("show-whole").ariaPressed = target === "whole";
  $("show-eyes").ariaPressed = Array.isArray(target);
}

new ResizeObserver(draw).observe(stage);
