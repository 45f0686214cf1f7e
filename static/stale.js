// The notice on a page that updates itself, for as long as it cannot.

const notice = Object.assign(document.createElement("p"), {
  className: "notice problem",
  role: "status",
  textContent:
    "This page is out of date: the lab does not answer, or you were signed out. Trying again.",
});

export function showStale() {
  if (!notice.isConnected) document.querySelector("main").prepend(notice);
}

export function hideStale() {
  notice.remove();
}
