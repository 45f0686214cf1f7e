// Moves between the page's states without a reload, so that Plotly stays loaded and an open menu
// stays open.
// Every state is also a plain link or form.

import { choose, forgetChoices } from "./choices.js";
import { drawFigures, eraseFigures } from "./figures.js";
import { hideStale, showStale } from "./stale.js";

const REFRESH_MS = 3000;
const REFRESH_TIMEOUT_MS = 15_000;
const TEXT_FIELDS = ".filters input[id]";
const root = () => document.getElementById("visualize");
let pending;
let shownHtml;
// The fields that were typed in after the pending request had left.
const typedMeanwhile = new Set();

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
  forgetChoices();
  for (const field of typedMeanwhile) document.getElementById(field.id).value = field.value;
  if (menu) reopen(menu);
  for (const [part, left, top] of offsets) document.querySelector(part)?.scrollTo(left, top);
  const boxes = [...fresh.querySelectorAll("[type=checkbox]")];
  const focused =
    document.getElementById(id) ?? boxes.find((box) => box.name === name && box.value === value);
  focused?.focus({ preventScroll: true });
  drawFigures();
}

// Opens the menu that has taken an old one's place, with the text that was in its Find box.
function reopen(old) {
  const menu = document.getElementById(old.id);
  menu?.setAttribute("open", "");
  const find = menu?.querySelector("[data-narrows]");
  if (!find) return;
  find.value = old.querySelector("[data-narrows]")?.value ?? "";
  narrow(find);
}

function narrow(find) {
  for (const label of find.parentElement.querySelectorAll("label")) {
    label.hidden = !label.control.value.toLowerCase().includes(find.value.toLowerCase());
  }
}

async function show(url, { remember = false, keepMenu = false, quietly = false } = {}) {
  pending?.abort();
  const request = (pending = new AbortController());
  typedMeanwhile.clear();
  // A server that hangs is as far away as one that refuses.
  if (quietly) setTimeout(() => request.abort(), REFRESH_TIMEOUT_MS);
  else root().setAttribute("aria-busy", "true");
  try {
    const response = await fetch(url, { signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("visualize");
    // Such as the sign-in page, after a session has ended.
    if (!fresh) throw new Error("Another page answered");
    hideStale();
    if (remember && response.url !== location.href) history.pushState(null, "", response.url);
    if (quietly && (fresh.outerHTML === shownHtml || isInUse())) return;
    shownHtml = fresh.outerHTML;
    document.title = page.title;
    replaceWith(fresh, keepMenu);
  } catch {
    if (pending !== request) return;
    if (quietly) showStale();
    else location.assign(url);
  } finally {
    if (pending === request) pending = null;
  }
}

function isInUse() {
  return document.querySelector(".menu[open], #visualize input:focus");
}

// The address of what a form or a group of links asks for, with the choices that are still loading.
function addressWith(control, asked) {
  const query = choose(control, asked, root().dataset.query);
  return query ? `${location.pathname}?${query}` : location.pathname;
}

function queryOf(form) {
  return new URLSearchParams(new FormData(form)).toString();
}

function submit(form, keepMenu) {
  show(addressWith(form, queryOf(form)), { remember: true, keepMenu });
}

function follow(link) {
  // A tab takes along what has been typed into the filters, but not sent yet.
  const filters = document.querySelector(".filters");
  const isEdited = [...filters.querySelectorAll(TEXT_FIELDS)].some(
    (field) => field.value !== field.defaultValue,
  );
  if (isEdited && link.closest(".tabs")) choose(filters, queryOf(filters), root().dataset.query);
  const alternatives = link.closest(".tabs, .sheet") ?? link;
  return show(addressWith(alternatives, link.search.slice(1)), { remember: true });
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

document.addEventListener("click", async (event) => {
  // Enter in a field clicks the unseen button. The field's menu stays, in case its text is refused.
  if (!event.target.matches("button.unseen")) closeMenus(event.target.closest(".menu"));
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
  await follow(link);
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
  if (target.matches("[data-narrows]")) narrow(target);
  if (pending && target.matches(TEXT_FIELDS)) typedMeanwhile.add(target);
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

addEventListener("popstate", () => {
  forgetChoices();
  show(location.href);
});

setInterval(() => {
  if ("live" in root().dataset && !document.hidden && !pending)
    show(location.href, { quietly: true });
}, REFRESH_MS);
