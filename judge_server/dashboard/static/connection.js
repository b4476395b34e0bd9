import { byId } from "./dom.js";

const RETRY_MS = 2000;
const REFUSALS = { 401: "Signed out: reload the page", 404: "This run was removed" };

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function show(text, state) {
  const status = byId("connection");
  if (status.textContent !== text) Object.assign(status, { textContent: text, className: `connection ${state}` });
}

/**
 * Fetch `url(live)` for as long as the page is open, and pass each answer to `take`, which says if it has caught up.
 * `live` is whether it had before. A hidden tab stops: a browser has only six connections to a server.
 */
export async function keepFetching(url, take, pauseMs) {
  for (let live = false; ; ) {
    while (document.hidden) await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
    const hidden = new AbortController();
    document.addEventListener("visibilitychange", () => hidden.abort(), { signal: hidden.signal });
    let body;
    try {
      const response = await fetch(url(live), { signal: hidden.signal });
      if (REFUSALS[response.status]) return show(REFUSALS[response.status], "down");
      if (response.ok) body = await response.text();
    } catch {
      if (hidden.signal.aborted) continue;
    } finally {
      hidden.abort();
    }
    live = body !== undefined && take(body);
    if (body === undefined) {
      show("Reconnecting", "down");
      await sleep(RETRY_MS);
    } else if (live) {
      show("Live", "up");
      await sleep(pauseMs);
    }
  }
}

/** Gives null, or why the server refused. */
export async function post(url, body) {
  try {
    const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
    return response.ok ? null : (REFUSALS[response.status] ?? (await response.json()).error.message);
  } catch {
    return "the server is not answering";
  }
}
