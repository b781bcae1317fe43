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
