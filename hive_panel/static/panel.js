// Keeps the page current by fetching it again. Only the parts that changed are swapped, so focus and scroll stay.
const source = document.querySelector("[data-source]").dataset.source;
history.replaceState(null, "", source); // A reload must not repeat the action that led here.
document.getElementById("log")?.scrollTo(0, 1e9);

document.addEventListener("submit", (event) => {
  if (!confirm(event.target.dataset.confirm)) event.preventDefault();
});

async function refresh() {
  const response = await fetch(source);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (!next || next.innerHTML === part.innerHTML) continue;
    const atEnd = part.scrollTop + part.clientHeight >= part.scrollHeight - 4;
    part.replaceChildren(...next.childNodes);
    if (atEnd) part.scrollTop = part.scrollHeight;
  }
}

async function poll() {
  if (!document.hidden) {
    document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
  }
  setTimeout(poll, 1000);
}
setTimeout(poll, 1000);
