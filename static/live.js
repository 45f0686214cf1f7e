// Keeps #live and #log up to date. The server renders everything; this only learns when to ask
// again.

import { hideStale, showStale } from "./stale.js";

const WAIT_SECONDS = 10,
  TIMER_MS = 5000,
  PAUSE_MS = 500,
  RETRY_MS = 3000;
const MOST_CHARACTERS = 200_000;
const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;

const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

// A browser has only six connections to a server, so a tab that is out of sight holds none for
// long.
async function inSight() {
  while (document.hidden)
    await new Promise((done) =>
      document.addEventListener("visibilitychange", done, { once: true }),
    );
}

async function get(address) {
  const response = await fetch(address, {
    redirect: "error",
    signal: AbortSignal.timeout((WAIT_SECONDS + 20) * 1000),
  });
  // What the page shows was deleted, and its own address says so.
  if (response.status === 404 && (await fetch(location.href)).status === 404) location.reload();
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return response;
}

// Repeats a step until it gives false. A failure is shown, and tried again.
async function repeat(step) {
  for (let goOn = true; goOn;) {
    await inSight();
    try {
      goOn = await step();
      hideStale();
      if (goOn) await sleep(PAUSE_MS);
    } catch {
      showStale();
      await sleep(RETRY_MS);
    }
  }
}

// Changes only what differs, so that focus, a selection, typed text and scrolled tables stay as
// they are.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const { name } of [...old.attributes])
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const before = [...old.childNodes];
  const after = [...fresh.childNodes];
  for (const [index, child] of after.entries()) {
    if (before[index]) morph(before[index], child);
    else old.append(child);
  }
  for (const gone of before.slice(after.length)) gone.remove();
}

// `data-live` holds the route to long-poll, or nothing for a timer. The server leaves it out once
// nothing can change.
function followPage(live, logEnded) {
  let seen = "";
  async function progress() {
    const response = await get(`${live.dataset.live}?wait=${WAIT_SECONDS}&seen=${seen}`);
    seen = (await response.json()).version;
  }

  repeat(async () => {
    // A cancelled job's state does not change again when its program has been stopped, but its log
    // ends.
    await Promise.race([live.dataset.live ? progress() : sleep(TIMER_MS), ...logEnded]);
    const response = await get(location.href);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    // A row must not move away under someone who is typing in it.
    if (live.querySelector("td input:focus")) return true;
    morph(live, fresh.getElementById("live"));
    document.title = fresh.title;
    if (fresh.getElementById("cause")) {
      document.getElementById("log-section").replaceWith(fresh.getElementById("log-section"));
      showCause();
    }
    return "live" in live.dataset;
  });
}

// Scrolls the log, but not the page, to the line that a failed job's error quotes.
function showCause() {
  const log = document.getElementById("log");
  log.scrollTop = document.getElementById("cause").offsetTop - log.clientHeight / 2;
}

async function followLog(log) {
  if (log.querySelector("#cause")) return showCause();

  function add(text) {
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    const shown = text.slice(-MOST_CHARACTERS).replace(TERMINAL_CODES, "");
    if (shown) log.append(shown);
    const excess = log.textContent.length - MOST_CHARACTERS;
    if (excess > 0) log.textContent = log.textContent.slice(excess + MOST_CHARACTERS / 2);
    if (excess > 0 || text.length > MOST_CHARACTERS)
      document.getElementById("log-cut").hidden = false;
    if (atEnd) log.scrollTop = log.scrollHeight;
  }

  const served = log.textContent;
  log.replaceChildren();
  add(served);
  let { cursor, path } = log.dataset;
  if (!path) return;
  await repeat(async () => {
    const response = await get(`${path}?wait=${WAIT_SECONDS}&after=${cursor}`);
    const answer = await response.json();
    cursor = answer.cursor;
    add(answer.text);
    return !answer.complete;
  });
}

const logEnded = [...document.querySelectorAll("#log")].map(followLog);
for (const live of document.querySelectorAll("#live[data-live]")) followPage(live, logEnded);
