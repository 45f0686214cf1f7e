// Moves between the page's states without a reload, so that Plotly stays loaded and an open menu
// stays open.
// Every state is also a plain link or form.

import { drawFigures, eraseFigures } from "./figures.js";

const REFRESH_MS = 3000;
const root = () => document.getElementById("visualize");
let pending;
let shownHtml;

function replaceWith(fresh, keepMenu) {
  const { id, name, value } = document.activeElement;
  const menu = keepMenu && document.querySelector(".menu[open]");
  const scrolled = [".results .scroll", ".menu[open] .sheet"].map((part) => [
    part,
    document.querySelector(part),
  ]);
  const offsets = scrolled.map(([part, element]) => [
    part,
    element?.scrollLeft,
    element?.scrollTop,
  ]);
  eraseFigures(root());
  root().replaceWith(fresh);
  if (menu) document.getElementById(menu.id)?.setAttribute("open", "");
  for (const [part, left, top] of offsets) document.querySelector(part)?.scrollTo(left, top);
  const boxes = [...fresh.querySelectorAll("[type=checkbox]")];
  const focused =
    document.getElementById(id) ?? boxes.find((box) => box.name === name && box.value === value);
  focused?.focus({ preventScroll: true });
  drawFigures();
}

async function show(url, { remember = false, keepMenu = false, quietly = false } = {}) {
  pending?.abort();
  const request = (pending = new AbortController());
  if (!quietly) root().setAttribute("aria-busy", "true");
  try {
    const response = await fetch(url, { signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("visualize");
    // Such as the sign-in page, after a session has ended.
    if (!fresh) throw new Error("Another page answered");
    if (remember && response.url !== location.href) history.pushState(null, "", response.url);
    if (quietly && (fresh.outerHTML === shownHtml || isInUse())) return;
    shownHtml = fresh.outerHTML;
    document.title = page.title;
    replaceWith(fresh, keepMenu);
  } catch {
    if (!request.signal.aborted && !quietly) location.assign(url);
  } finally {
    if (pending === request) pending = null;
  }
}

function isInUse() {
  return document.querySelector(".menu[open], #visualize input:focus");
}

function submit(form, keepMenu) {
  show(`${location.pathname}?${new URLSearchParams(new FormData(form))}`, {
    remember: true,
    keepMenu,
  });
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

document.addEventListener("click", async (event) => {
  closeMenus(event.target.closest(".menu"));
  const link = event.target.closest("#visualize a");
  if (
    link?.pathname !== location.pathname ||
    event.ctrlKey ||
    event.metaKey ||
    event.shiftKey ||
    event.altKey
  )
    return;
  event.preventDefault();
  await show(link.href, { remember: true });
  if (link.rel) document.querySelector(".results")?.scrollIntoView();
  else if (link.closest("td")) scrollTo(0, 0);
});

document.addEventListener("submit", (event) => {
  if (!root().contains(event.target)) return;
  event.preventDefault();
  submit(event.target, false);
});

document.addEventListener(
  "change",
  ({ target }) => target.type === "checkbox" && submit(target.form, true),
);

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-narrows]")) return;
  for (const label of target.parentElement.querySelectorAll("label")) {
    label.hidden = !label.control.value.toLowerCase().includes(target.value.toLowerCase());
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.querySelector(".menu[open] summary")?.focus();
    closeMenus();
  } else if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    document.getElementById("search").focus();
  }
});

// A menu near the right edge opens leftwards.
document.addEventListener(
  "toggle",
  ({ target }) => {
    const sheet = target.matches(".menu[open]") && target.querySelector(".sheet");
    if (!sheet) return;
    const room = document.documentElement.clientWidth - 12 - target.getBoundingClientRect().left;
    sheet.style.left = `${Math.min(0, room - sheet.offsetWidth)}px`;
  },
  true,
);

addEventListener("popstate", () => show(location.href));

setInterval(() => {
  if ("live" in root().dataset && !document.hidden && !pending && !isInUse())
    show(location.href, { quietly: true });
}, REFRESH_MS);
