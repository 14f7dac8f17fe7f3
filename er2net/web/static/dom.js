// Small helpers for the document. Text only ever enters it as text.

const TOAST_MS = 7000;
let toastTimer;

export const $ = (id) => document.getElementById(id);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

export function toast(text) {
  $("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("toast").replaceChildren(), TOAST_MS);
}

/** For screen readers alone. */
export function say(text) {
  $("spoken").textContent = text;
}

export function confirmed(question) {
  const dialog = $("confirm");
  $("question").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
