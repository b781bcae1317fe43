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
const FIRST_VERDICTS = 25; // until there are more, a long list offers those cards first

const filters = byId("filters").elements;
let version = null; // of the verdicts, as the cards have them
let latest = null; // and as the server last gave it
let drawn = {}; // what the card, the group's line and the other views were last drawn from
let draft = {}; // for the card in front: the chosen edit, the typed value, and whether to leave its ties
let counted = null; // the filters and the version for which the matches were last counted
let given = 0; // the verdicts that this page has saved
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
  const accepted = row && JSON.stringify([row.place, row.choice, row.value, row.alone]);
  if (draft.from !== accepted) draft = { from: accepted, choice: row?.choice, value: row?.value, alone: row?.alone };
  const actions = {
    stateOf,
    rejectRule,
    draft,
    change: changeDraft,
    unfold: (edit) => unfold(row, edit),
    judgePremise: (premise, outcome) => judgePremise(row, premise, outcome),
    onlyThisRule: () => filterBy({ rule: row.rule, verdict: "open" }),
    sampleGroup: () => filterBy({ relation: row.group, order: "group", verdict: "open" }),
  };
  const wasTyping = document.activeElement.id === "right-value" && drawn.place === row?.place;
  const source = row ? [row, stateOf(row), draft.choice, draft.alone] : [list.cursor, list.places.length, unsaved.length];
  redraw("card", source, () => (row ? card(row, actions) : lastWords()));
  if (wasTyping) byId("right-value")?.focus();
  if (drawn.place !== row?.place) byId("card").scrollTop = 0;
  drawn.place = row?.place;
  for (const action of byId("actions").querySelectorAll("button")) action.disabled = stalled;
}

function changeDraft(changes) {
  Object.assign(draft, changes);
  draw();
}

function chooseEdit(choice) {
  if (!busy && cardAt(list.cursor)?.edits[choice] && choice !== draft.choice) changeDraft({ choice, value: "" });
}

// If the chosen edit takes no value, the first that does is chosen.
function startTyping() {
  if (!byId("right-value")) chooseEdit(cardAt(list.cursor)?.edits.findIndex((edit) => edit.hint));
  byId("right-value")?.select();
}

function unfold(row, edit) {
  inTurn(async () => {
    Object.assign(edit, (await call("whole_edit", { claim: row.claim, edit: edit.name })).edit);
    draw();
  });
}

async function countMatches() {
  const asked = JSON.stringify([wanted(), latest]);
  if (counted === asked) return;
  const { found, hidden } = await call("matches", wanted());
  counted = asked;
  byId("matches").textContent = `${count(found)} found`;
  byId("elsewhere").textContent = `Show ${count(hidden)} more that the filters hide`;
  byId("elsewhere").hidden = !hidden;
}

function groupLine({ size, unread, accepted, left }, relation) {
  if (!size) return ["Repairs are sampled for one relation at a time, and types for one class. Choose one that has some."];
  if (size - unread > accepted) return ["Not all of this sample is right, so the rest need reading one by one."];
  if (unread) return [`Read this random sample (${unread} of ${size} to go). If all are right, you can accept the other ${count(left)} at once.`];
  if (!left) return ["No others of this group are left."];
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
    await countMatches();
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

// A verdict is refused, and not kept for later, since it would fall on a card that was not read.
function takesVerdict(row) {
  if (stalled) return false; // the warning says why
  if (!row || busy) say("No verdict taken, since no card was ready");
  return row && !busy;
}

function judge(outcome) {
  const row = cardAt(list.cursor);
  if (!takesVerdict(row)) return;
  const { alone, choice, value } = draft;
  const chosen = outcome === "accepted" ? { edit: row.edits[choice]?.name ?? "", value } : {};
  const covers = [row, ...(alone ? [] : row.tied)].map(({ place }) => place);
  const send = () => {
    save({ name: "judge", body: { claim: row.claim, outcome, alone, ...chosen }, place: row.place, covers, seen: row.state });
    moveOn();
  };
  // A typed value is checked first, so that a mistake in it leaves the card in front.
  if (chosen.value) inTurn(() => call("check_value", { claim: row.claim, ...chosen }).then(send));
  else send();
}

function judgePremise(row, premise, outcome) {
  if (!takesVerdict(row)) return;
  save({ name: "judge_premise", body: { claim: row.claim, premise: premise.claim, outcome }, place: row.place, covers: [] });
}

hooks.saved = ({ body, covers, seen }, { late, before, after }) => {
  if (late) return say("A later verdict of yours holds");
  given += 1;
  for (const row of covers.map(cardOf)) if (row && after) Object.assign(row, { state: after.state, verdicts: after.verdicts });
  say(after ? `Saved: ${body.outcome}` : "Saved");
  if (after?.state === "disputed") warn(`${sentence(after)} is now disputed, and will not be exported: ${byWhom(after)}.`);
  else if (before && ![seen, after.state].includes(before.state)) warn(`${sentence(after)} had just been ${byWhom(before)}. Press z to restore that.`);
  else warn("");
  if (readAddress().order === "teach" && given % LESSON === 0) busyUntil(renewRest().then(showSoon, report));
  draw();
  if (readAddress().view === "review") busyUntil(countMatches().catch(report));
};
hooks.refused = (verdict, error) => (warn(`Not saved. ${error.message}`), draw());
hooks.stalled = () => (say(""), draw());
hooks.answered = ({ version: answered, after, progress }) => {
  const parts = STATES.slice(1).filter((state) => progress[state]).map((state) => `${count(progress[state])} ${state}`);
  const done = `${count(progress.total - progress.open)} of ${count(progress.total)} reviewed`;
  byId("progress").textContent = byId("progress").title = parts.length ? `${done}: ${parts.join(", ")}` : done;
  byId("teach-first").hidden = progress.total - progress.open > FIRST_VERDICTS || progress.total < 4 * FIRST_VERDICTS || readAddress().order !== "";
  latest = answered;
  if (after) return; // the next poll renews the other cards, so that a verdict does not wait for them
  if (version !== latest) markStale();
  version = latest;
};

// Goes back to the card of an undone verdict. A single card is shown even outside the filters.
async function returnTo({ places, premise, unread }) {
  const isPremise = ({ claim }) => JSON.stringify(claim) === JSON.stringify(premise);
  const undone = new Set(places);
  if (!cardAt(list.cursor)?.premises.some(isPremise)) {
    const earlier = list.places.slice(0, list.cursor + 1).findLastIndex((place) => undone.has(place));
    if (earlier >= 0) list.cursor = earlier;
    else if (!unread) list.places.splice(list.cursor, 0, places[0]);
  }
  await renewRest();
  await move(list.cursor);
}

// The server keeps the history, for each reviewer and by fact.
function undo() {
  if (stalled) return;
  inTurn(async () => {
    const { undone } = await call("undo");
    if (!undone) return say("Nothing to undo");
    await returnTo(undone);
    warn("");
    if (undone.unread) say(`Undone: ${count(undone.count)} ${undone.unread}`);
    else say(`Undone: ${sentence(undone.premise ? undone : cardAt(list.cursor))}`);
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
    await renewRest();
    await moveOn();
    say(`Saved: ${count(saved.count)} rejected`);
  });
}

function acceptGroup(relation) {
  inTurn(async () => {
    const saved = await call("accept_group", { relation });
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
  e: startTyping,
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => chooseEdit(digit - 1)])),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const { view } = readAddress();
  if (event.ctrlKey || event.metaKey || event.altKey || byId("confirm").open) return;
  if (event.target.matches("input:not([type=checkbox], [type=radio]), select")) {
    if (key === "enter" || key === "escape") {
      event.preventDefault();
      event.target.blur();
      if (key === "enter" && event.target.id === "right-value") judge("accepted");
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
byId("teach-first").onclick = () => go({ order: "teach", at: "" });
byId("elsewhere").onclick = () => filterBy({ search: readAddress().search });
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
    // Repairs and types are listed apart, so that they do not bury the discoveries.
    const kind = figures.kinds.length > 1 && figures.kinds[0].key === "discoveries" ? "discoveries" : "";
    const order = figures.sample?.judged < figures.sample?.size ? "sample" : "";
    writeAddress({ kind, order, verdict: "open" }, { replace: true });
  }
  await takeOver(figures.owner);
  followAddress();
  poll();
});
