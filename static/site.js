// What all pages share: explanations on hover and focus, forms, search boxes and figures.

import { drawFigures } from "./figures.js";

const tip = Object.assign(document.createElement("div"), {
  className: "tip",
  id: "tip",
  role: "tooltip",
  hidden: true,
});
document.body.append(tip);
let explained = null;

function explain(element) {
  explained?.removeAttribute("aria-describedby");
  explained = element;
  tip.hidden = !element;
  if (!element) return;
  tip.textContent = element.dataset.tip;
  element.setAttribute("aria-describedby", tip.id);
  const { left, width, top, bottom } = element.getBoundingClientRect();
  const furthest = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(8, Math.min(left + (width - tip.offsetWidth) / 2, furthest))}px`;
  tip.style.top = `${top > tip.offsetHeight + 12 ? top - tip.offsetHeight - 6 : bottom + 6}px`;
}

for (const type of ["mouseover", "focusin"]) {
  document.addEventListener(type, (event) => explain(event.target.closest?.("[data-tip]")));
}
document.addEventListener("focusout", () => explain(null));
document.addEventListener("keydown", (event) => event.key === "Escape" && explain(null));
document.addEventListener("scroll", () => explain(explained), true);

// A second request would drop the answer to the first, which may hold a new token.
const REPEAT_MS = 1000;
let postedAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - postedAt < REPEAT_MS) event.preventDefault();
  else postedAt = event.timeStamp;
});

// The cross in a search box ends the search that the page shows, as well as emptying the box.
document.addEventListener("input", (event) => {
  const box = event.target;
  const wasTyped = Boolean(event.inputType);
  if (box.type === "search" && box.defaultValue && !box.value && !wasTyped)
    box.form?.requestSubmit();
});

// The tabs beside a search box take its text along, whether or not that search has loaded yet.
document.addEventListener("click", (event) => {
  const tab = event.target.closest("form:has([type=search]) + .tabs a");
  if (!tab) return;
  const box = tab.parentElement.previousElementSibling.querySelector("[type=search]");
  const query = new URLSearchParams(tab.search);
  if (box.value) query.set(box.name, box.value);
  else query.delete(box.name);
  tab.search = query;
});

drawFigures();
