// Optional enhancements of the admin pages. Every page works without them.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function fetchPage(url) {
  const reply = await fetch(url, { headers: { "Shop-Script": "1" }, signal: AbortSignal.timeout(10000) });
  if (reply.redirected) location.replace(one("[data-refresh]") ? location.pathname + location.search : "/admin"); // the session has ended
  if (!reply.ok || reply.redirected) throw new Error(reply.statusText);
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

// The link's secret is the fragment. It moves into the form, and out of the address bar.
function signIn(form) {
  const takeSecret = () => {
    if (!/^#[A-Z2-7]{10,}$/.test(location.hash)) return;
    form.elements.link.value = location.hash;
    history.replaceState(null, "", location.pathname);
    one("#without-link").hidden = true;
    form.elements.name.focus();
  };
  takeSecret();
  addEventListener("hashchange", takeSecret);
  if (!one("#problem")) form.elements.time_zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
}

// Parts marked data-live are read again, except one that the keyboard or the mouse is working in.
async function keepLive() {
  const liveness = one("#liveness");
  let paused = false;
  const say = (text) => {
    if (!liveness || one("[role=status]", liveness).textContent === text) return;
    one("[role=status]", liveness).textContent = text;
    liveness.classList.toggle("halted", text !== "Live");
  };
  if (liveness) {
    liveness.hidden = false;
    one("button", liveness).addEventListener("click", ({ target }) => {
      paused = !paused;
      target.textContent = paused ? "Resume" : "Pause";
      say(paused ? "Paused" : "Live");
    });
  }
  while (one("[data-refresh] [data-live]")) {
    await pause(1000);
    if (paused || document.hidden) continue;
    try {
      const fresh = await fetchPage(location.pathname + location.search);
      if (paused) continue;
      for (const part of all("[data-live]")) {
        const next = fresh.getElementById(part.id);
        if (next && !part.isEqualNode(next) && !one(":focus-visible, :active", part)) part.replaceWith(next);
      }
      say("Live");
    } catch {
      say("The shop does not answer, so these figures are old");
    }
  }
}

// A page whose session has ended goes to the sign-in page, also when it is paused or has nothing live.
async function watchSession() {
  for (;;) {
    await pause(2000);
    if (!document.hidden) await fetchPage("/admin/session").catch(() => {}); // the next round asks again
  }
}

// A search reads a bounded part of its table in each request. This keeps asking until the page is full.
async function keepSearching() {
  const [rows, pager] = [one("#rows"), one("#pager")];
  const status = Object.assign(document.createElement("span"), { className: "muted", role: "status", textContent: "Searching…" });
  const link = one("[data-wanted]", pager);
  const full = rows.children.length + Number(link.dataset.wanted);
  link.hidden = true;
  pager.append(status);
  try {
    for (let more = true; more && rows.children.length < full; ) {
      const fresh = await fetchPage(link.href);
      rows.append(...one("#rows", fresh).children);
      const next = one("#pager [rel=next]", fresh);
      if ((more = Boolean(next))) link.href = next.getAttribute("href");
      else link.remove();
    }
    link.textContent = "Next page";
    one("#empty").hidden = rows.children.length > 0;
  } catch {
    // The link stands where the search stopped.
  }
  link.hidden = false;
  status.remove();
}

function chooseRows(form) {
  const [master, label] = [one("#tick-all"), one("[data-chosen]", form)];
  const prompt = label.textContent;
  const update = (event) => {
    const boxes = all("#rows input");
    if (event?.target === master) for (const box of boxes) box.checked = master.checked;
    const [ticked, everyPage] = [boxes.filter((box) => box.checked).length, form.elements.all?.checked];
    master.checked = ticked > 0 && ticked === boxes.length;
    master.indeterminate = ticked > 0 && !master.checked;
    label.textContent = everyPage ? "Every page:" : ticked ? `${ticked} ticked:` : prompt;
    for (const button of all(".toolbar button", form)) button.disabled = !ticked && !everyPage;
  };
  master.hidden = false;
  form.addEventListener("change", update);
  addEventListener("pageshow", () => update());
}

// A second click does the server no harm, but its answer would replace a secret that is shown once.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), form.enctype === "multipart/form-data" ? 15000 : 3000);
});
addEventListener("pageshow", () => all("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

const on = (selector, type, act) => all(selector).forEach((element) => element.addEventListener(type, () => act(element)));
// The links among a form's fields lead to other pages, which would drop what was typed.
on("[data-confirm-leaving]", "input", (form) => {
  for (const link of all("a", form)) link.onclick = () => confirm(form.dataset.confirmLeaving);
});
on("[data-print]", "click", () => print());
on("[data-go-back]", "click", () => history.back());
on(".secret", "focus", (input) => input.select());
on("[data-preview]", "change", (input) => input.form.requestSubmit(one("#update-preview")));
on("#limit_per_customer", "input", (input) => one("#no-sign-in")?.toggleAttribute("hidden", /^\s*0*\s*$/.test(input.value)));
on("[data-max-bytes]", "change", (input) => {
  const most = Number(input.dataset.maxBytes);
  const sizes = [...input.files].map((file) => file.size);
  const mostInAll = Number(input.dataset.maxTotal ?? Infinity);
  input.setCustomValidity(
    sizes.some((size) => size > most) ? `${sizes.length > 1 ? "One" : "This"} file is larger than ${most / 2 ** 20} MiB.`
      : sizes.reduce((a, b) => a + b, 0) > mostInAll ? `Upload at most ${mostInAll / 2 ** 20} MiB at a time.` : "");
  input.reportValidity();
});
for (const button of all("[data-print], [data-go-back], #update-preview")) button.hidden = !button.hidden;
one("#zones")?.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));

if (one("#sign-in")) signIn(one("#sign-in"));
if (one("[data-choose]")) chooseRows(one("[data-choose]"));
if (one("[data-wanted]")) keepSearching();
if (one(".inside")) watchSession();
keepLive();
