// Keyboard shortcuts. Most press a control, so they are off whenever that is.

import { looksAt } from "./camera.js";
import { $ } from "./dom.js";
import { markingKey } from "./marking.js";
import { showNextFace } from "./stage.js";

const BUTTONS = {
  arrowleft: "previous",
  arrowright: "next",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  m: "mark",
  d: "download",
  "?": "show-keys",
};
const HOLDS = { b: "before", a: "after" };
const REPEATING = /^(arrow.*|[-+=,.])$/;

export function startKeys() {
  addEventListener("keydown", (event) => {
    const isForOthers = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (isForOthers || document.querySelector("dialog[open]") || event.target.matches("select")) return;
    if (event.key.startsWith("Arrow") && event.target.matches("[type=range]")) return;
    const key = event.key.toLowerCase();
    if (event.repeat && !REPEATING.test(key)) return;
    if (markingKey(event) || act(key)) event.preventDefault();
  });
  for (const type of ["keyup", "blur"]) addEventListener(type, () => delete $("stage").dataset.hold);
}

function act(key) {
  if (key in BUTTONS) $(BUTTONS[key]).click();
  else if ($("controls").disabled) return false;
  else if (key in HOLDS) $("stage").dataset.hold = HOLDS[key];
  else if (key === "z") $(looksAt() === "whole" ? "show-eyes" : "show-whole").click();
  else if (key === "f") showNextFace();
  else if (key === "," || key === ".") nudgeStrength(key === "," ? -1 : 1);
  else if (/^[1-9]$/.test(key)) $("faces").children[key - 1]?.querySelector("input:not([hidden])")?.click();
  else return false;
  return true;
}

function nudgeStrength(steps) {
  if ($("strength").disabled) return;
  $("strength").stepUp(steps);
  $("strength").dispatchEvent(new Event("input"));
}
