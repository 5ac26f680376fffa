"use strict";

// The desk is a plain form. This adds keys, and sends each press without loading the page again.
const byId = (id) => document.getElementById(id);
const withKey = (key) => byId("desk").querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);

// Presses wait their turn, so that each meets the item that the one before led to. A failure drops those that wait.
let turn = Promise.resolve();
let failures = 0;

function press(find) {
  const failuresBefore = failures;
  turn = turn.then(() => failures === failuresBefore && act(find())).catch(fail);
}

async function act(control) {
  if (!control || control.disabled) return;
  if (control.tagName === "INPUT") return control.focus();
  const desk = byId("desk");
  const removes = control.ariaPressed === "true" && "toggles" in control.dataset;
  const body = new URLSearchParams(new FormData(desk, control));
  const response = await fetch(desk.getAttribute("action"), { method: "POST", body }).catch(() => {
    throw new Error("The workbench does not answer. Is “peerpulse serve” still running?");
  });
  const page = await parsed(response);
  if (!response.ok) throw new Error((page.querySelector(".problem") ?? page.body).textContent);
  show(desk, page.getElementById("desk"), response.url);
  const done = control.name === "code" ? `Saved: ${control.value}${removes ? " removed" : ""}.` : control.value === "undo" ? "Undone." : "";
  byId("announcement").textContent = `${done} ${byId("answered").textContent}.`;
}

function show(old, desk, url) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  const sameItem = old.dataset.item === desk.dataset.item;
  // A note that has no answer to be kept with yet, or is still being typed, stays in its field.
  if (sameItem && byId("note") && (focused === byId("note") || !desk.querySelector(".saved"))) {
    desk.querySelector("#note").value = byId("note").value;
  }
  old.replaceWith(desk);
  history.replaceState(null, "", url);
  byId("unsaved").hidden = true;
  ((sameItem && focused?.id && byId(focused.id)) || byId("item")).focus({ preventScroll: true });
  if (!sameItem) scrollTo(0, 0);
}

function fail(error) {
  failures += 1;
  Object.assign(byId("unsaved"), { hidden: false, textContent: `Not saved. ${error.message}` });
}

function leaveField(event) {
  if (event.key !== "Enter" && event.key !== "Escape") return;
  event.preventDefault();
  const found = event.target.id === "find" && event.key === "Enter" && event.target.value.trim();
  const first = found && byId("desk").querySelector("[name=code]:not([hidden])");
  byId("item").focus({ preventScroll: true });
  if (first) press(() => byId(first.id));
  else if (event.target.id === "note") press(() => byId("desk").querySelector("[value=note]"));
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  // A second click that comes before the page has changed was not meant for the next item.
  const { item } = byId("desk").dataset;
  const { name, value } = event.submitter;
  press(() => item === byId("desk").dataset.item && byId("desk").querySelector(`[name=${name}][value="${CSS.escape(value)}"]`));
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("#note, #find")) return event.isComposing || leaveField(event);
  if (byId("no-keys").checked || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("a, button, input")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (!withKey(key) && key !== "z") return;
  event.preventDefault();
  if (withKey(key)?.tagName === "INPUT") withKey(key).focus();
  else if (!event.repeat) press(() => withKey(key));
});

// After a click, Enter should move on, not press the same code again.
document.addEventListener("click", (event) => event.detail && event.target.closest("#desk button") && byId("item").focus({ preventScroll: true }));

document.addEventListener("input", ({ target }) => {
  if (target.id !== "find") return;
  const wanted = target.value.trim().toLowerCase();
  for (const code of document.querySelectorAll("[name=code]")) code.hidden = !code.value.toLowerCase().includes(wanted);
});

byId("item").focus({ preventScroll: true });
