"use strict";

const LIVE_MS = 4000;
const WAIT_MS = 1500;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

for (const box of document.querySelectorAll("[data-remember]")) {
  box.checked = localStorage.getItem(box.id) === "true";
  box.addEventListener("change", () => localStorage.setItem(box.id, box.checked));
}

document.querySelector("[data-back]")?.addEventListener("click", () => history.back());

if (matchMedia("(max-width: 860px)").matches) document.querySelector("[data-wide-only]")?.removeAttribute("open");

// A large count comes after the page, which would otherwise wait for it.
document.querySelectorAll("[data-count]").forEach(async (count) => {
  const response = await fetch(count.dataset.count);
  if (response.ok) count.textContent = await response.text();
});

document.querySelectorAll("[data-wait]").forEach(async () => {
  do await pause(WAIT_MS);
  while ((await fetch(location.href, { method: "HEAD" }).catch(() => null))?.status === 503);
  location.reload();
});

// The part is replaced only when it has changed, so that a screen reader keeps its place.
document.querySelectorAll("[data-live]").forEach(async (part) => {
  for (;;) {
    await pause(LIVE_MS);
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    const fresh = response?.ok && (await parsed(response)).getElementById(part.id);
    if (fresh && fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
});
