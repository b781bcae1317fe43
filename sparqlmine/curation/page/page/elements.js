// Builds elements. Strings always become text nodes, never markup.

export const byId = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child));
  return made;
}

export function interval(share) {
  if (share.value === null) return "–";
  return `${percent(share.value)} (${percent(share.low)} to ${percent(share.high)})`;
}

export const button = (onclick, ...children) => element("button", { onclick }, ...children);

// Keeps the direction of a graph's text to itself, so that an Arabic name cannot reverse the arrows around it.
export const isolated = (text, properties = {}) => element("bdi", properties, text);

// A sentence from the server, in which arrows stand between names.
export const prose = (text) => text.split(/( → |, and |, then | links to )/).map((part, n) => (n % 2 ? part : isolated(part)));

export function say(text) {
  byId("status").textContent = byId("status").title = text;
}

export function warn(text) {
  byId("error").textContent = text;
  byId("error").hidden = !text;
}
