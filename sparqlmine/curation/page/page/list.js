// The list of predictions. Only the rows near the visible ones exist, so it can have any length.

import { line } from "./card.js";
import { byId, element } from "./elements.js";
import { call } from "./server.js";

const ROW_HEIGHT = 30;
const MARGIN = 30; // the rows that are kept on each side of those that are visible

export const list = { places: [], cursor: 0 };
const cards = new Map();
const stale = new Set();
const items = new Map();
const scroller = byId("scroller");

export const cardAt = (index) => cards.get(list.places[index]);
export const cardOf = (place) => cards.get(place);

// The cards are still shown, until `fetchCards` replaces them.
export function markStale() {
  for (const place of cards.keys()) stale.add(place);
}

function range(first, last) {
  const [start, end] = [Math.max(first, 0), Math.min(last, list.places.length)];
  return Array.from({ length: Math.max(end - start, 0) }, (_, n) => start + n);
}

function nearby(margin) {
  const top = Math.floor(scroller.scrollTop / ROW_HEIGHT);
  return range(top - margin, top + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + margin);
}

// Fetches those near the visible rows and the cursor, once one within half that distance is lacking.
export async function fetchCards() {
  const lacking = (margin) =>
    [...new Set([...nearby(margin), ...range(list.cursor - 1, list.cursor + margin)])]
      .map((index) => list.places[index])
      .filter((place) => !cards.has(place) || stale.has(place));
  if (!lacking(MARGIN / 2).length) return;
  for (const card of (await call("cards", { places: lacking(MARGIN) })).cards) {
    cards.set(card.place, card);
    stale.delete(card.place);
  }
}

export function revealCursor() {
  byId("list").style.height = `${list.places.length * ROW_HEIGHT}px`;
  const top = list.cursor * ROW_HEIGHT;
  const room = Math.min(2 * ROW_HEIGHT, scroller.clientHeight / 4);
  const least = top + ROW_HEIGHT + room - scroller.clientHeight;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), top - room);
}

// A row's element stays while it is near, so that redrawing swallows no click.
export function drawList(stateOf, choose) {
  const shown = nearby(MARGIN);
  for (const [index, item] of items) {
    if (!shown.includes(index)) items.delete(index) && item.remove();
  }
  for (const index of shown.toReversed()) {
    if (!items.has(index)) {
      const item = element("li", { onclick: () => choose(index) });
      Object.assign(item.style, { top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
      items.set(index, byId("list").insertBefore(item, items.get(index + 1) ?? null));
    }
    const [item, card] = [items.get(index), cardAt(index)];
    const content = card ? JSON.stringify([card.place, card.confidence, stateOf(card), card.verdicts]) : "";
    if (item.content !== content) item.replaceChildren(...(card ? line(card, stateOf) : []));
    item.content = content;
    item.ariaCurrent = index === list.cursor ? "true" : null;
  }
}
