// What all pages share: explanations on hover and focus, and figures.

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

drawFigures();
