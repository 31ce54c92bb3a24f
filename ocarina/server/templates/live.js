// Pages work without this. It keeps them fresh, and adds the instant filter and the theme button.
const byId = (id) => document.getElementById(id);
const served = new Map([...document.querySelectorAll("[data-live]")].map((p) => [p.id, p.innerHTML]));
let timer, latest, isPressing;

function swap(part, fresh) {
  const selection = getSelection();
  const isInUse = isPressing || (!selection.isCollapsed && selection.containsNode(part, true));
  if (isInUse || served.get(part.id) === fresh.innerHTML) return;
  const focused = part.contains(document.activeElement) && document.activeElement;
  const text = part.querySelector("#text");
  const isAtEnd = !text || text.scrollHeight - text.scrollTop - text.clientHeight < 30;
  const scrolled = text?.scrollTop;
  served.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  part.querySelector("#text")?.scrollTo(0, isAtEnd ? 1e9 : scrolled);
  if (focused) {
    const mark = (e) => e.id || e.getAttribute("href");
    const stops = [...part.querySelectorAll("a:not([tabindex]), button, pre")];
    stops.find((e) => mark(e) === mark(focused))?.focus({ preventScroll: true });
  }
}

async function refresh() {
  clearTimeout(timer);
  const turn = (latest = {});
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(20000) });
    if ([401, 404].includes(response.status)) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== latest) return;
    if (!byId("toolbar") !== !page.getElementById("toolbar")) return location.reload();
    for (const id of served.keys()) swap(byId(id), page.getElementById(id));
    document.title = page.title;
    document.body.dataset.refresh = page.body.dataset.refresh;
    byId("offline").hidden = true;
  } catch {
    byId("offline").hidden = false;
  }
  plan();
}

function plan() {
  clearTimeout(timer);
  const seconds = Number(document.body.dataset.refresh);
  if (seconds && !document.hidden) timer = setTimeout(refresh, seconds * 1000);
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && Number(document.body.dataset.refresh)) refresh();
});
// A click is lost if its target is replaced between press and release.
for (const name of ["pointerdown", "pointerup", "pointercancel"]) {
  addEventListener(name, (event) => (isPressing = name === "pointerdown" && !event.button));
}

// A double click on "Run now" means one run.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".actions button")) event.preventDefault();
});

byId("filter")?.addEventListener("input", ({ target }) => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(target.form))}`);
  clearTimeout(timer);
  timer = setTimeout(refresh, 120);
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && byId("filter") && event.target !== byId("filter")) {
    event.preventDefault();
    byId("filter").select();
  }
});

const root = document.documentElement;
root.dataset.theme = localStorage.ocarinaTheme ?? "";
byId("theme").hidden = false;
byId("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.ocarinaTheme = root.dataset.theme = other === system ? "" : other;
});

if (document.querySelector("#output .running")) byId("text")?.scrollTo(0, 1e9);
plan();
