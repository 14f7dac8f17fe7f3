// The controls for the open photo.

import * as album from "./album.js";
import { $, clamp, element, fromTemplate, toast } from "./dom.js";
import { download } from "./downloads.js";
import { markedId, startMarking, stopMarking } from "./marking.js";
import { showFace } from "./stage.js";
import { commandOptions, doubts, faceState, percent, verdict } from "./words.js";

let photo = null;

const complain = (error) => toast(`Not saved: ${error.message}.`);
const choose = (choices) => album.choose(photo.id, choices).catch(complain);

export function startPanel() {
  $("strength").oninput = () => choose({ strength: $("strength").value / 100 });
  [$("strength"), $("format")].forEach(releaseAfterPointer);
  $("mark").onclick = (event) => (markedId() ? stopMarking() : startMarking(photo, event.detail === 0));
  $("unmark").onclick = () => setMarks(photo.eyes.slice(0, -1));
  $("download").onclick = () => download(photo, $("download"));
  $("download-layer").onclick = () => download(photo, $("download-layer"), true);
  $("format").value = sessionStorage.format ?? "";
  $("format").onchange = () => {
    sessionStorage.format = $("format").value;
    drawPanel(photo);
  };
}

export function drawPanel(current) {
  const isNew = current?.id !== photo?.id || current?.study !== photo?.study;
  photo = current;
  $("controls").disabled = !photo;
  $("unmark").hidden = !photo?.eyes.length;
  $("verdict").textContent = photo ? verdict(photo) : "";
  $("strength").value = 100 * (photo?.strength ?? 1);
  $("percent").textContent = $("strength").ariaValueText = percent(photo?.strength ?? 1);
  if (isNew) $("faces").replaceChildren(...(photo?.faces ?? []).map(faceRow));
  if (!photo) return;
  $("verdict").classList.toggle("caution", doubts(photo).length > 0);
  $("strength").disabled = photo.status !== "cleaned";
  $("download-layer").disabled = !album.isChanged(photo);
  const options = commandOptions(photo, $("format").value).map((textContent) => element("span", { textContent }));
  $("options").replaceChildren(...options.flatMap((option) => [" ", option]));
  photo.faces.forEach((face, index) => {
    const [row, on] = [$("faces").children[index], album.isOn(photo, index + 1)];
    const withDoubts = on && face.doubts.length > 0 && photo.faces.length > 1; // Else the verdict says it all.
    row.querySelector("input").checked = on;
    row.querySelector(".hint").textContent = faceState(face, on, withDoubts);
    row.querySelector(".hint").classList.toggle("caution", withDoubts);
  });
}

/** After the mouse has used a control, the arrows should step through the photos, not change it. */
function releaseAfterPointer(control) {
  let byPointer = false;
  control.onpointerdown = () => (byPointer = true);
  control.onkeydown = () => (byPointer = false);
  control.addEventListener("change", () => byPointer && control.blur());
}

function faceRow(face, index) {
  const [row, number] = [fromTemplate("face"), index + 1];
  row.querySelector(".name").textContent = `Face ${number}`;
  Object.assign(row.querySelector("button"), { title: "Zoom to this face", onclick: () => showFace(index) });
  Object.assign(row.querySelector("input"), {
    ariaLabel: `Clean face ${number}`,
    hidden: face.status !== "cleaned",
    onchange: () => toggle(number),
  });
  Object.assign(row.querySelector(".anyway"), {
    ariaLabel: `Clean anyway, face ${number}`,
    hidden: face.glasses,
    onclick: () => setMarks([...photo.eyes, face.eyes.flat().map((value, axis) => withinPhoto(value, axis % 2))]),
  });
  return row;
}

function withinPhoto(value, isVertical) {
  return clamp(Math.round(value), 0, isVertical ? photo.height : photo.width);
}

function setMarks(eyes) {
  stopMarking();
  $("mark").focus(); // The button that was pressed may go.
  album.mark(photo.id, eyes).catch(complain);
}

function toggle(number) {
  const on = photo.faces.map((_, index) => index + 1).filter((each) => album.isOn(photo, each) !== (each === number));
  choose({ chosen: on.length < photo.faces.length ? on : null });
}
