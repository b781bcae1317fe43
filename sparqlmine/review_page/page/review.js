// What the page shows, and what its keys and buttons do.

import { busyUntil, clickFinished, idleUntil } from "./activity.js";
import { FILTERS, readAddress, wanted, writeAddress, writePlaceSoon } from "./address.js";
import { byWhom, card, sentence } from "./card.js";
import { button, byId, count, element, percent, prose, say, warn } from "./elements.js";
import { cardAt, cardOf, drawList, fetchCards, list, markStale, revealCursor } from "./list.js";
import { STATES, changeSummary, download, overview, titled } from "./overview.js";
import { allSaved, call, hooks, save, stalled, takeOver, unsaved } from "./server.js";

const VIEWS = ["review", "overview", "changes"];
const POLL = 1000; // milliseconds between looks for other people's verdicts
const LESSON = 5; // verdicts after which the cards that teach most are chosen again

const filters = byId("filters").elements;
const undoable = JSON.parse(sessionStorage.undoable ?? "[]");
let version = null;
let drawn = {}; // what the card, the group's line and the other views were last drawn from
let alone = null; // the place whose verdict is not to cover its tied facts
let busy = 0; // the actions under way that will put another card in front

// Drawing

function stateOf(row) {
  const waiting = unsaved.some((verdict) => verdict.covers.includes(row.place));
  return waiting ? (stalled ? "not saved" : "saving") : row.state;
}

function redraw(id, source, parts) {
  const text = JSON.stringify(source);
  if (drawn[id] !== text) byId(id).replaceChildren(...parts());
  drawn[id] = text;
}

function lastWords() {
  if (list.cursor < list.places.length) return [];
  if (!list.places.length) return [element("p", {}, "Nothing matches these filters.")];
  if (unsaved.length) return [element("p", {}, "Saving…")];
  return [element("p", {}, "That was the last one here."), button(() => go({ view: "changes" }), "Download the change set")];
}

function draw() {
  const row = cardAt(list.cursor);
  drawList(stateOf, move);
  const actions = {
    stateOf,
    rejectRule,
    alone: alone === row?.place,
    setAlone: (isAlone) => (alone = isAlone ? row.place : null),
    judgePremise: (premise, outcome) => judgePremise(row, premise, outcome),
    onlyThisRule: () => filterBy({ rule: row.rule, verdict: "open" }),
    sampleGroup: () => filterBy({ relation: row.predicate, order: "group", verdict: "open" }),
  };
  const source = row ? [row, stateOf(row)] : [list.cursor, list.places.length, unsaved.length];
  redraw("card", source, () => (row ? card(row, actions) : lastWords()));
  if (drawn.place !== row?.place) byId("card").scrollTop = 0;
  drawn.place = row?.place;
  for (const action of byId("actions").querySelectorAll("button")) action.disabled = stalled;
}

function groupLine({ size, unread, accepted, left }, relation) {
  if (size - unread > accepted) return ["Not all of this sample is right, so the rest need reading one by one."];
  if (unread) return [`Read this random sample (${unread} of ${size} to go). If all are right, you can accept the other ${count(left)} at once.`];
  if (!left) return ["No other repairs of this relation are left."];
  return [`All ${size} of the sample are right. `, button(() => acceptGroup(relation), `Accept the other ${count(left)}`)];
}

// Fetches what the view lacks, and draws it.
async function show() {
  const { view, order, relation } = readAddress();
  if (view === "overview") {
    const figures = await call("overview");
    await clickFinished();
    redraw(view, figures, () => overview(figures, { filterBy, takeBack }));
  } else if (view === "changes") {
    const changes = await call("changes");
    redraw("change-summary", changes, () => changeSummary(changes));
  } else {
    await fetchCards();
    const group = order === "group" && (await call("group", { relation }));
    await clickFinished();
    byId("group").hidden = !group;
    if (group) redraw("group", [group, relation], () => groupLine(group, relation));
    draw();
  }
}

let showing = null;
let showAgain = false;

// However often it is called, one `show` runs at a time.
function showSoon() {
  showAgain = true;
  showing ??= busyUntil(showUntilCurrent());
  return showing;
}

async function showUntilCurrent() {
  while (showAgain) {
    showAgain = false;
    await show().catch(report);
  }
  showing = null;
}

function report(error) {
  if (!stalled) warn(error.message);
}

// Moving

function move(index) {
  list.cursor = Math.max(0, Math.min(index, list.places.length));
  writePlaceSoon(list.places[list.cursor] ?? "");
  revealCursor();
  draw();
  return showSoon();
}

// While another card is on its way, the step is taken from that card.
function step(by) {
  if (busy) inTurn(() => move(list.cursor + by));
  else move(list.cursor + by);
}

// Among those still to review, the ones that have got a verdict meanwhile are passed over.
function moveOn() {
  const { verdict, order } = readAddress();
  const settled = ["sample", "group"].includes(order) ? STATES.slice(1, 5) : STATES.slice(1);
  const isDone = (row) => verdict === "open" && row && ["saving", ...settled].includes(stateOf(row));
  let index = list.cursor + 1;
  while (isDone(cardAt(index))) index += 1;
  if (index >= list.places.length || cardAt(index)) return move(index);
  // Someone else is far ahead, or the cards are late, so the server has to say which is next.
  inTurn(() => renewRest().then(() => move(list.cursor + 1)));
}

let turn = Promise.resolve();

// Runs an action that changes the card in front. No verdict is taken until that card shows.
function inTurn(action) {
  busy += 1;
  turn = busyUntil(turn.then(allSaved).then(action).catch(report).finally(() => (busy -= 1)));
}

// The place `at` is shown even if the filters no longer match it.
async function loadList(at) {
  const { places } = await call("places", wanted());
  list.places = at === "" || places.includes(Number(at)) ? places : [Number(at), ...places];
  await move(at === "" ? 0 : list.places.indexOf(Number(at)));
  byId("matches").textContent = `${count(places.length)} found`;
}

// Asks again what follows the card in front, which stays where it is.
async function renewRest() {
  const { places } = await call("places", wanted());
  const kept = new Set(list.places.slice(0, list.cursor + 1));
  list.places = [...kept, ...places.filter((place) => !kept.has(place))];
}

function followAddress() {
  const address = readAddress();
  if (address.rule && ![...filters.rule.options].some(({ value }) => value === address.rule)) {
    filters.rule.append(new Option(cardAt(list.cursor)?.rule_words ?? address.rule, address.rule));
  }
  for (const name of FILTERS) {
    if (filters[name].value !== address[name]) filters[name].value = address[name];
  }
  for (const view of VIEWS) {
    byId(view).hidden = view !== address.view;
    byId(`show-${view}`).ariaPressed = view === address.view;
  }
  // The address is not read again, since an earlier action may yet write its own place there.
  inTurn(() => (address.view === "review" ? loadList(address.at) : showSoon()));
}

function go(changes, options) {
  writeAddress(changes, options);
  followAddress();
}

function filterBy(values) {
  go({ ...Object.fromEntries(FILTERS.map((name) => [name, ""])), ...values, view: "review", at: "" });
}

// Judging

function remember(time, place) {
  if (undoable.at(-1)?.time !== time) undoable.push({ time, place });
  sessionStorage.undoable = JSON.stringify(undoable.slice(-500));
}

// A verdict is refused, and not kept for later, since it would fall on a card that was not read.
function takesVerdict(row) {
  if (stalled) return false; // the warning says why
  if (!row || busy) say("No verdict taken, since no card was ready");
  return row && !busy;
}

function judge(outcome) {
  const row = cardAt(list.cursor);
  if (!takesVerdict(row)) return;
  const body = { claim: row.claim, outcome, alone: alone === row.place };
  const covers = [row, ...(body.alone ? [] : row.tied)].map(({ place }) => place);
  save({ name: "judge", body, place: row.place, covers, seen: row.state });
  moveOn();
}

function judgePremise(row, premise, outcome) {
  if (!takesVerdict(row)) return;
  save({ name: "judge_premise", body: { claim: row.claim, premise: premise.claim, outcome }, place: row.place, covers: [] });
}

hooks.saved = ({ body, place, covers, seen }, { time, before, after }) => {
  remember(time, place);
  for (const row of covers.map(cardOf)) if (row && after) Object.assign(row, { state: after.state, verdicts: after.verdicts });
  say(after ? `Saved: ${body.outcome}` : "Saved");
  if (after?.state === "disputed") warn(`${sentence(after)} is now disputed, and will not be exported: ${byWhom(after)}.`);
  else if (before && ![seen, after.state].includes(before.state)) warn(`${sentence(after)} had just been ${byWhom(before)}. Press z to restore that.`);
  else warn("");
  if (readAddress().order === "teach" && undoable.length % LESSON === 0) busyUntil(renewRest().then(showSoon, report));
  draw();
};
hooks.refused = (verdict, error) => (warn(`Not saved. ${error.message}`), draw());
hooks.stalled = () => (say(""), draw());
hooks.answered = ({ version: latest, after, progress: { total, open, precision } }) => {
  const accepted = precision.total ? `, ${percent(precision.value)} of those read accepted` : "";
  byId("progress").textContent = `${count(total - open)} of ${count(total)} reviewed${accepted}`;
  if (after) return; // the next poll renews the other cards, so that a verdict does not wait for them
  if (version !== latest) markStale();
  version = latest;
};

function undo() {
  if (stalled) return;
  inTurn(async () => {
    const last = undoable.at(-1);
    if (!last) return say("Nothing to undo");
    await call("undo", { time: last.time });
    undoable.pop();
    sessionStorage.undoable = JSON.stringify(undoable);
    if (!list.places.includes(last.place)) list.places.splice(list.cursor, 0, last.place);
    list.cursor = list.places.indexOf(last.place);
    await renewRest();
    await move(list.cursor);
    warn("");
    say(`Undone: ${sentence(cardAt(list.cursor))}`);
  });
}

// The close event comes late, so it decides only if neither of the others came.
function confirmed(dialog) {
  dialog.showModal();
  return new Promise((answer) => {
    dialog.onsubmit = ({ submitter }) => answer(submitter.value === "yes");
    dialog.oncancel = () => answer(false);
    dialog.onclose = () => dialog.open || answer(false);
  });
}

function rejectRule() {
  const row = cardAt(list.cursor);
  if (!takesVerdict(row) || !row.rule) return;
  inTurn(async () => {
    const { left, outside } = await call("left_of_rule", { rule: row.rule, wanted: wanted() });
    const beyond = outside ? `${count(outside)} of them lie outside` : "All of them are within";
    byId("question").textContent = `Reject the ${count(left)} unreviewed ones that come from this? ${beyond} your filter.`;
    byId("doomed-rule").replaceChildren(...prose(row.rule_words));
    if (!(await idleUntil(confirmed(byId("confirm"))))) return;
    const saved = await call("reject_rule", { rule: row.rule });
    remember(saved.time, row.place);
    await renewRest();
    await moveOn();
    say(`Saved: ${count(saved.count)} rejected`);
  });
}

function acceptGroup(relation) {
  inTurn(async () => {
    const saved = await call("accept_group", { relation });
    if (list.places.length) remember(saved.time, list.places.at(-1));
    await showSoon();
    say(`Saved: ${count(saved.count)} accepted`);
  });
}

function takeBack(time) {
  inTurn(() => call("undo", { time }).then(showSoon));
}

// Keys and buttons

const KEYS = {
  a: () => judge("accepted"),
  r: () => judge("rejected"),
  u: () => judge("unsure"),
  z: undo,
  x: rejectRule,
  j: () => step(1),
  k: () => step(-1),
  arrowdown: () => step(1),
  arrowup: () => step(-1),
  s: () => byId("subject")?.click(),
  o: () => byId("object")?.click(),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const { view } = readAddress();
  if (event.ctrlKey || event.metaKey || event.altKey || byId("confirm").open) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (key === "enter" || key === "escape") {
      event.preventDefault();
      event.target.blur();
    }
  } else if (key === "/") {
    event.preventDefault();
    if (view !== "review") go({ view: "review" });
    filters.search.select();
  } else if (key === "v") {
    go({ view: view === "review" ? "overview" : "review" });
  } else if (Object.hasOwn(KEYS, key) && view === "review") {
    event.preventDefault();
    // A key that is held down may move, but judges only once.
    if (!event.repeat || !"aruzx".includes(key)) KEYS[key]();
  }
};

// A double click counts once, and a clicked button gives up the focus so that Space cannot press it again.
document.addEventListener(
  "click",
  (event) => {
    const pressed = event.target.closest("button");
    if (event.detail) pressed?.blur();
    if (pressed && event.detail > 1) event.stopPropagation();
  },
  { capture: true },
);
for (const [id, key] of Object.entries({ accept: "a", reject: "r", unsure: "u", undo: "z" })) byId(id).onclick = KEYS[key];
for (const view of VIEWS) byId(`show-${view}`).onclick = () => go({ view });
for (const one of byId("downloads").querySelectorAll("button")) one.onclick = () => inTurn(() => download(one.textContent));
byId("scroller").onscroll = window.onresize = () => (draw(), showSoon());
byId("filters").oninput = ({ target }) => {
  const isTyping = target.matches("input") && readAddress()[target.name] !== "";
  go({ [target.name]: target.value, at: "" }, { replace: isTyping });
};
window.onpopstate = followAddress;

async function poll() {
  let shown = version;
  for (let failed = false; ; ) {
    await new Promise((later) => setTimeout(later, POLL));
    try {
      await call("status");
      if (failed && !stalled) warn("");
      if (shown !== version) showSoon();
      [shown, failed] = [version, false];
    } catch (error) {
      failed = true;
      report(error);
    }
  }
}

inTurn(async () => {
  const isFirstVisit = !location.hash; // a key may change the address before the answer comes
  const figures = await call("overview");
  const option = (row) => new Option(`${row.label ?? titled(row.key)} (${count(row.total)})`, row.key);
  filters.relation.append(...figures.relations.map(option));
  filters.rule.append(...figures.rules.map(option));
  filters.kind.append(...figures.kinds.map(option));
  filters.kind.hidden = figures.kinds.length < 2;
  filters.verdict.append(...STATES.map((state) => new Option(titled(state), state)));
  filters.order.querySelector("[value=sample]").hidden = !figures.sample;
  if (isFirstVisit) {
    // Repairs are listed apart, so that they do not bury the discoveries.
    const kind = figures.kinds.length > 1 && figures.kinds[0].key === "discoveries" ? "discoveries" : "";
    const order = figures.sample?.judged < figures.sample?.size ? "sample" : "";
    writeAddress({ kind, order, verdict: "open" }, { replace: true });
  }
  await takeOver(figures.owner);
  followAddress();
  poll();
});
