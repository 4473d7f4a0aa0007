// The pages work without this script. It only keeps them current.
"use strict";

// Countdowns. The server says how long is left, so a wrong clock here does no harm.

const dayUnit = document.currentScript.dataset.days;
// English is written in many ways, so there the browser's own locale decides.
const locale = document.documentElement.lang === "en" ? [] : document.documentElement.lang;
const ends = new WeakMap();

function clock(ms) {
  const total = Math.ceil(ms / 1000);
  const days = Math.floor(total / 86400);
  const parts = [Math.floor(total / 3600) % 24, Math.floor(total / 60) % 60, total % 60];
  const time = parts.slice(total < 3600 ? 1 : 0).map((n) => String(n).padStart(2, "0")).join(":");
  return days ? `${days}${dayUnit} ${time}` : time;
}

// tick reports whether a countdown has run out.
function tick() {
  let over = false;
  for (const timer of document.querySelectorAll("[data-left]")) {
    if (!ends.has(timer)) ends.set(timer, Date.now() + Number(timer.dataset.left));
    const left = Math.max(0, ends.get(timer) - Date.now());
    timer.textContent = clock(left);
    if (left > 0) continue;
    over = true;
    const around = timer.closest("[data-then]");
    if (around) around.textContent = around.dataset.then;
  }
  for (const time of document.querySelectorAll("time[datetime]:not([data-local])")) {
    time.textContent = new Date(time.dateTime).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
    time.dataset.local = "";
  }
  return over;
}

// Live parts. While the page has one marked data-live, it is read again, and a part is
// replaced only if its data-state has changed, which leaves focus and typing alone.

let submitted = 0;
addEventListener("submit", () => { submitted = Date.now(); });

async function refresh() {
  const live = document.querySelector("[data-live]");
  const url = new URL(live.dataset.live, location);
  url.searchParams.set("live", "1");
  const reply = await fetch(url, { signal: AbortSignal.timeout(10000) });
  if (!reply.ok && reply.status !== 404) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!fresh.getElementById(live.id)) { // it is gone, or no longer this visitor's to see
    // A form on its way may be the cause, and must not be interrupted.
    if (Date.now() - submitted > 15000) location.replace(live.dataset.live);
    return;
  }
  for (const part of fresh.querySelectorAll("[data-state]")) {
    const old = document.getElementById(part.id);
    if (!old || old.dataset.state === part.dataset.state) continue;
    const focused = old.contains(document.activeElement) && document.activeElement.id;
    old.dataset.state = part.dataset.state;
    if (!("live" in part.dataset)) delete old.dataset.live;
    old.replaceChildren(...part.childNodes);
    if (focused) document.getElementById(focused)?.focus();
  }
}

let refreshed = Date.now();

function loop() {
  const pause = tick() ? 500 : 2000;
  if (Date.now() - refreshed > pause && !document.hidden && document.querySelector("[data-live]")) {
    refreshed = Infinity; // one at a time
    refresh().catch(() => {}).finally(() => { refreshed = Date.now(); tick(); }); // offline: the next may get through
  }
}

loop();
setInterval(loop, 250);

// A code works once, so a second click must not overtake the reply to the first.
document.querySelector("form[data-once]")?.addEventListener("submit", (event) => {
  const button = event.target.querySelector("button");
  button.disabled = true;
  setTimeout(() => { button.disabled = false; }, 5000);
});

// The checkout's own buttons keep what was typed. So must the page's links and its search.
const draft = document.querySelector("form[data-draft]");

function keepDraft() {
  const body = new URLSearchParams(new FormData(draft));
  fetch(draft.dataset.draft, { method: "POST", body, keepalive: true, redirect: "manual" }).catch(() => {});
}

if (draft) {
  addEventListener("click", (event) => { if (event.target.closest("a[href]")) keepDraft(); });
  addEventListener("submit", (event) => { if (event.target !== draft) keepDraft(); });
}

// The total follows the country. What is shown and what would be ordered at are replaced together.
const country = document.querySelector("form[data-draft] #country");

async function requote() {
  const asked = country.value;
  const body = new URLSearchParams(new FormData(draft));
  const reply = await fetch("/checkout/quote", { method: "POST", body, signal: AbortSignal.timeout(10000) });
  const parts = new DOMParser().parseFromString(await reply.text(), "text/html").querySelectorAll("[data-quoted]");
  if (!parts.length) throw new Error("no quote");
  if (country.value !== asked) return;
  for (const part of parts) document.getElementById(part.id).replaceChildren(...part.childNodes);
}

if (country) {
  draft.classList.add("requotes");
  const follow = () => requote().catch(() => draft.classList.remove("requotes")); // the button is there to try again
  country.addEventListener("change", follow);
  // Going back, a browser restores the chosen country but not the total.
  addEventListener("pageshow", () => setTimeout(() => { if (country.value !== draft.elements.quoted.value) follow(); }));
}
