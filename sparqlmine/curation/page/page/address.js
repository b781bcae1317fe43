// The view, the filters and the place, which live in the address so that reload and Back work.

export const FILTERS = ["search", "order", "kind", "relation", "rule", "low", "high", "verdict"];

const DELAY = 100; // milliseconds before a new place is written
let pending = null;

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const filters = Object.fromEntries(FILTERS.map((name) => [name, given.get(name) ?? ""]));
  return { ...filters, view: given.get("view") ?? "review", at: given.get("at") ?? "" };
}

// With `replace`, the change makes no step for Back.
export function writeAddress(changes, { replace = false } = {}) {
  pending?.write();
  const values = Object.entries({ ...readAddress(), ...changes }).filter(([, value]) => value !== "");
  history[replace ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(values)}`);
}

// Changing the address takes a browser as long as saving a verdict, so the verdict goes first.
export function writePlaceSoon(at) {
  forgetPlace();
  const write = () => (forgetPlace(), writeAddress({ at }, { replace: true }));
  pending = { write, timer: setTimeout(write, DELAY) };
}

function forgetPlace() {
  clearTimeout(pending?.timer);
  pending = null;
}

window.addEventListener("popstate", forgetPlace);

// The filters as the server takes them.
export function wanted() {
  const { view, at, low, high, ...texts } = readAddress();
  return { ...texts, low: Number(low || 0), high: Number(high || 1) };
}
