import { keepFetching } from "./connection.js";
import { byId, patch } from "./dom.js";
import { ago } from "./format.js";

keepFetching(
  () => location.pathname,
  (html) => {
    const runs = new DOMParser().parseFromString(html, "text/html").getElementById("runs");
    for (const time of runs.querySelectorAll("time")) time.textContent = ago(Number(time.dataset.at));
    patch(byId("runs"), [...runs.childNodes]);
    return true;
  },
  3000,
);
