// Keep the parts marked data-live current, without disturbing a reader's place.

const SECONDS = 2;

function update(old, fresh) {
  if (!fresh || old.innerHTML === fresh.innerHTML) return;
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  if (focused?.matches("input")) return;
  const scrolled = [...old.querySelectorAll(".scrolling")].map((table) => table.scrollLeft);
  old.replaceChildren(...fresh.childNodes);
  old.querySelectorAll(".scrolling").forEach((table, at) => (table.scrollLeft = scrolled[at] ?? 0));
  if (focused) {
    const controls = [...old.querySelectorAll("a, button")];
    (controls.find((one) => one.href === focused.href) ?? controls[0])?.focus({ preventScroll: true });
  }
  old.dispatchEvent(new Event("change"));
}

// Returns what is wrong, if anything.
async function refresh() {
  const reply = await fetch(location.href, { headers: { "X-Refresh": "1" } });
  if (reply.status === 404) return "This project is no longer connected. It may have been deleted.";
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const old of document.querySelectorAll("[data-live]")) update(old, page.getElementById(old.id));
}

while (true) {
  await new Promise((resume) => setTimeout(resume, 1000 * SECONDS));
  if (document.hidden) continue;
  const problem = await refresh().catch(() => "The backend does not answer, so this page may be out of date.");
  Object.assign(document.getElementById("offline"), { hidden: !problem, textContent: problem ?? "" });
}
