// Keep a page current, without disturbing a reader's place, focus or unsaved edits.

const SECONDS = 2, DOUBLE_CLICK_MS = 1000;
const edited = new WeakSet(), sentAt = new WeakMap();

const isSame = (old, fresh) => old.nodeName === fresh.nodeName && old.id === fresh.id;

function patch(old, fresh) {
  if (old.isEqualNode(fresh) || edited.has(old)) return;
  // A row or a form is replaced whole, so that the focus never lands on another row's button.
  if (!(old instanceof Element) || old.matches("tr, form, svg")) return old.replaceWith(fresh);
  const isOpen = old.open;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  if (old.matches("details")) old.open = isOpen;
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = next;
    while (child.id && match && !isSame(match, child)) match = match.nextSibling;
    if (!match || !isSame(match, child)) {
      old.insertBefore(child, next);
      continue;
    }
    while (next !== match) next = removed(next);
    next = match.nextSibling;
    patch(match, child);
  }
  while (next) next = removed(next);
}

function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// What a control does, by which it is found again.
const purpose = (one) => [one.nodeName, one.name, one.value, one.href, one.form?.getAttribute("action"),
  one.form && new URLSearchParams(new FormData(one.form))].join();

// Returns what is wrong, if anything.
async function refresh() {
  const reply = await fetch(location.href, { headers: { "X-Refresh": "1" } });
  if (reply.status === 404) return "This project is no longer connected. It may have been deleted.";
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const focused = document.activeElement, wanted = purpose(focused);
  for (const old of document.querySelectorAll("[data-live]")) patch(old, page.getElementById(old.id) ?? old);
  if (focused.isConnected) return;
  const controls = [...document.querySelectorAll("a, button, input, select, textarea")];
  controls.find((one) => purpose(one) === wanted)?.focus({ preventScroll: true });
}

document.addEventListener("input", ({ target }) => target.form && edited.add(target.form));
document.addEventListener("submit", (event) => {
  const button = event.submitter ?? event.target;
  if (event.timeStamp - (sentAt.get(button) ?? -Infinity) < DOUBLE_CLICK_MS) event.preventDefault();
  else sentAt.set(button, event.timeStamp);
});

while (document.querySelector("[data-live]")) {
  await new Promise((resume) => setTimeout(resume, 1000 * SECONDS));
  if (document.hidden) continue;
  const problem = await refresh().catch(() => "The backend does not answer, so this page may be out of date.");
  Object.assign(document.getElementById("offline"), { hidden: !problem, textContent: problem ?? "" });
}
