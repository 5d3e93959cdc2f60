// Counts down to a phase's start or end by the server's clock, and loads the page again once that has come.
"use strict";

(() => {
  const RETRY_SECONDS = 5;
  const KEPT_MESSAGE = "podium-upload-message";
  const schedule = document.querySelector("meta[name=schedule]");
  const changesAt = Date.parse(schedule.dataset.changesAt);
  const address = schedule.dataset.address ?? location.href;
  const sinceResponse = performance.now() - (performance.getEntriesByType("navigation")[0]?.responseStart ?? performance.now());
  let offset = Date.parse(schedule.content) + sinceResponse - Date.now(); // how far the server's clock is ahead

  const now = () => Date.now() + offset;
  const isUploading = () => document.querySelector("#upload input[type=file]")?.disabled;

  function showCountdowns() {
    for (const element of document.querySelectorAll("[data-countdown]")) {
      const left = Math.ceil((Date.parse(element.dataset.countdown) - now()) / 1000);
      const units = [[left / 86400, "d"], [(left / 3600) % 24, "h"], [(left / 60) % 60, "min"], [left % 60, "s"]];
      const first = units.findIndex(([count]) => count >= 1);
      const text = units.slice(first, first + 2).map(([count, unit]) => `${Math.floor(count)} ${unit}`);
      element.textContent = left > 0 ? `${element.dataset.before} ${text.join(" ")}` : element.dataset.after;
    }
  }

  // Asks first, since a reload with no connection would put the browser's error in place of the page.
  async function hasChanged() {
    try {
      const response = await fetch(address);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.querySelector("meta[name=schedule]");
      const isEarly = fresh?.dataset.changesAt === schedule.dataset.changesAt; // this computer's clock has jumped
      if (isEarly) offset = Date.parse(fresh.content) - Date.now();
      return response.status < 500 && !isEarly;
    } catch {
      return false;
    }
  }

  function reload() {
    const refusal = document.querySelector("#upload [role=alert]:not([hidden])");
    if (refusal) sessionStorage.setItem(KEPT_MESSAGE, refusal.textContent);
    history.replaceState(null, "", address); // which also keeps a posted form from being sent again
    location.reload();
  }

  async function watch() {
    const isDue = now() >= changesAt && !isUploading();
    if (isDue && await hasChanged() && !isUploading()) reload();
    else setTimeout(watch, isDue ? RETRY_SECONDS * 1000 : 250);
  }

  // The form is gone after the close, but its sender must still learn that their upload did not count.
  function showKeptMessage(notice) {
    const message = sessionStorage.getItem(KEPT_MESSAGE);
    sessionStorage.removeItem(KEPT_MESSAGE);
    if (message) Object.assign(notice, { textContent: `Your last upload did not go through. ${message}`, hidden: false });
  }

  showCountdowns();
  setInterval(showCountdowns, 1000);
  if (changesAt) watch();
  document.querySelectorAll("#last-upload").forEach(showKeptMessage);
})();
