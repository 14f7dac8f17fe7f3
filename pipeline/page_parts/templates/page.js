for (const input of document.querySelectorAll(".slider input")) {
  input.addEventListener("input", () => input.parentNode.style.setProperty("--split", `${input.value}%`));
}
