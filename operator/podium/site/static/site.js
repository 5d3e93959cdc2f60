// Adds countdowns, live updates and uploads to the pages.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function updateCountdowns() {
  for (const element of all("[data-until]")) {
    const left = Math.max(0, Math.round((Date.parse(element.dataset.until) - Date.now()) / 1000));
    const units = [[left / 86400, "d"], [(left / 3600) % 24, "h"], [(left / 60) % 60, "min"], [left % 60, "s"]];
    const first = Math.min(2, (units.findIndex(([count]) => count >= 1) + 4) % 4);
    const text = units.slice(first, first + 2).map(([count, unit]) => `${Math.floor(count)} ${unit}`);
    element.textContent = `${element.dataset.label} ${text.join(" ")}`;
  }
}

// Only the parts that changed are replaced, so that a plot does not flicker and focus stays where it is.
const lastHtml = new Map(all("[data-part]").map((part) => [part.dataset.part, part.innerHTML]));

function redraw(part, html) {
  const logs = new Map(all("details", part).map((log) => {
    const text = log.querySelector("pre");
    const reading = text && text.scrollHeight - text.scrollTop - text.clientHeight > 20;
    return [log.dataset.log, { open: log.open, top: reading ? text.scrollTop : Infinity }];
  }));
  part.innerHTML = html;
  for (const log of all("details", part)) {
    const before = logs.get(log.dataset.log) ?? { open: log.open, top: Infinity };
    const text = log.querySelector("pre");
    log.open = before.open;
    if (text) text.scrollTop = Math.min(before.top, text.scrollHeight);
  }
}

function update(live, fresh) {
  const runs = new Set(all("[data-run]", live).map((run) => run.dataset.run));
  for (const run of all("[data-run]", fresh).filter((section) => !runs.has(section.dataset.run))) {
    live.querySelector("[data-runs]").append(run.cloneNode(true));
  }
  const parts = new Map(all("[data-part]", live).map((part) => [part.dataset.part, part]));
  for (const { dataset: { part: name }, innerHTML } of all("[data-part]", fresh)) {
    if (parts.has(name) && lastHtml.get(name) !== innerHTML) redraw(parts.get(name), innerHTML);
    lastHtml.set(name, innerHTML);
  }
}

async function poll(live) {
  let keepPolling = true;
  try {
    if (!document.hidden) {
      const response = await fetch(location.href);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
      if (fresh) update(live, fresh);
      keepPolling = fresh ? fresh.hasAttribute("data-live") : response.status >= 500;
    }
  } catch {
    // Keep polling, because the connection may come back.
  }
  if (keepPolling) setTimeout(poll, 1000, live);
}

function enableUpload(form) {
  const [input, zone, bar, alert, button] = ["input", ".drop", "progress", "[role=alert]", "button"]
    .map((selector) => form.querySelector(selector));
  // Every try of one file sends the same key, so that a retry makes no second submission.
  const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
  let key = newKey();
  const fail = (message) => {
    alert.textContent = message;
    alert.hidden = button.disabled = false;
    bar.hidden = true;
  };

  input.addEventListener("change", () => { key = newKey(); });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (event.dataTransfer.files.length !== 1 || event.dataTransfer.items[0].webkitGetAsEntry()?.isDirectory) {
      return fail("Drop one file. Zip a folder, or several files, first.");
    }
    input.files = event.dataTransfer.files;
    key = newKey();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [file] = input.files;
    if (file.size > Number(form.dataset.limit)) return fail("That file is larger than this phase takes.");
    alert.hidden = button.disabled = true;
    bar.hidden = false;
    const request = new XMLHttpRequest();
    request.open("POST", `${form.getAttribute("action")}?filename=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader("X-CSRF-Token", form.dataset.csrf);
    request.setRequestHeader("Idempotency-Key", key);
    request.upload.onprogress = (progress) => { bar.value = progress.loaded / progress.total; };
    request.onerror = () => fail("The upload was interrupted. Try again.");
    request.onload = () => {
      if (request.status < 300) location.assign(`/submissions/${request.response.name}`);
      else fail(request.response?.message ?? `The upload was refused (HTTP ${request.status}).`);
    };
    request.send(file);
  });
}

updateCountdowns();
setInterval(updateCountdowns, 1000);
all("[data-origin]").forEach((element) => { element.textContent = location.origin; });
all("#upload").forEach(enableUpload);
all("#live[data-live]").forEach((live) => setTimeout(poll, 1000, live));
