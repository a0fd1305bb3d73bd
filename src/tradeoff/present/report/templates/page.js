"use strict";

for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const show = () => {
    for (const frame of slider.querySelectorAll("[data-step]")) {
      frame.classList.toggle("shown", frame.dataset.step === input.value);
    }
    input.setAttribute("aria-valuetext", slider.querySelector("p.shown").textContent);
  };
  input.addEventListener("input", show);
  window.addEventListener("pageshow", show);
  show();
}

// Every block of code gets a button that copies it.
async function copy(block) {
  try {
    await navigator.clipboard.writeText(block.textContent);
    return true;
  } catch {
    // A frame or a plain http page has no clipboard. The text stays selected for the reader's keys.
    getSelection().selectAllChildren(block);
    return document.execCommand("copy");
  }
}
for (const block of document.querySelectorAll("pre")) {
  const frame = Object.assign(document.createElement("div"), { className: "copyable" });
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy", ariaLive: "polite" });
  button.title = `Copy ${block.dataset.name ?? "this text"}`;
  button.addEventListener("click", async () => {
    button.textContent = (await copy(block)) ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  block.replaceWith(frame);
  frame.append(button, block);
}

// Paper cannot be unfolded, so all the detail is printed.
let folded = [];
window.addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details:not([open])"));
  for (const each of folded) each.open = true;
});
window.addEventListener("afterprint", () => {
  for (const each of folded) each.open = false;
  folded = [];
});

// The navigation marks the section that is being read.
const links = [...document.querySelectorAll("nav a")];
const markPlace = () => {
  const reached = (link) => document.querySelector(link.hash).getBoundingClientRect().top < innerHeight / 3;
  const current = links.findLast(reached);
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
};
window.addEventListener("scroll", markPlace, { passive: true });
markPlace();
