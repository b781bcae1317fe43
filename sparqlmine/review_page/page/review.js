// The state of the page, its keys and its calls to the server.

import { card, line } from "./card.js";
import { byId, count, element, percent } from "./elements.js";
import { kindName, overview } from "./overview.js";

const filters = byId("filters");
const undoable = JSON.parse(sessionStorage.undoable ?? "[]");
let rows = [];
let cursor = 0;
let exhausted = false;
let queue = Promise.resolve();
let presses = Promise.resolve();

async function call(name, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Error("The server does not answer. Start `sparqlmine review` again; all that was saved is kept.");
  });
  const answer = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (answer.error) throw new Error(answer.error);
  if (answer.progress) showProgress(answer.progress);
  return answer;
}

// Calls run one after another, so that keys can be pressed faster than the disk writes.
function inTurn(work) {
  queue = queue.then(work).catch((error) => {
    byId("error").textContent = error.message;
    byId("error").hidden = false;
    say("");
  });
}

function say(text) {
  byId("status").textContent = text;
}

function showProgress({ total, open, precision }) {
  const accepted = precision.total ? `, ${percent(precision.value)} of those read accepted` : "";
  byId("progress").textContent = `${count(total - open)} of ${count(total)} reviewed${accepted}`;
}

function wanted() {
  const { search, kind, relation, rule, verdict, low, high, sample } = filters.elements;
  const texts = { search: search.value, relation: relation.value, rule: rule.value, verdict: verdict.value };
  const range = { low: Number(low.value || 0), high: Number(high.value || 1) };
  return { ...texts, ...range, kind: kind.value, sample: sample.checked };
}

async function loadPage({ afresh }) {
  const page = await call("page", { ...wanted(), after: afresh ? -1 : rows.at(-1).position });
  if (afresh) {
    [rows, cursor] = [[], 0];
    byId("list").replaceChildren();
    byId("matches").textContent = `${count(page.total)} found`;
  }
  exhausted = !page.rows.length;
  for (const row of page.rows) {
    const place = rows.push(row) - 1;
    row.item = byId("list").appendChild(element("li", { onclick: () => move(place) }, ...line(row)));
  }
  show();
}

function show() {
  const row = rows[cursor];
  byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  row?.item.setAttribute("aria-current", "true");
  row?.item.scrollIntoView({ block: "nearest" });
  const empty = rows.length ? "That was the last one here." : "Nothing matches these filters.";
  const actions = { onlyThisRule: () => filterBy({ rule: row.rule }), rejectRule };
  byId("card").replaceChildren(...(row ? card(row, actions) : [element("p", {}, empty)]));
}

function move(place) {
  cursor = Math.max(0, Math.min(place, rows.length));
  show();
  inTurn(() => !exhausted && cursor > rows.length - 15 && loadPage({ afresh: false }));
}

const linesOf = (row) => [row, ...row.tied, ...row.same_pair, ...row.same_relation];

function setState(facts, state) {
  const isJudged = (one) => facts.some((fact) => one.fact.every((term, n) => term === fact[n]));
  for (const row of rows) {
    for (const one of linesOf(row).filter(isJudged)) one.state = state;
    if (isJudged(row)) row.item.replaceChildren(...line(row));
  }
}

// Takes in what another tab, a whole rule's rejection or an undo has changed.
async function refreshStates() {
  const shown = rows.flatMap(linesOf);
  const { states } = await call("states", { facts: shown.map((one) => one.fact) });
  shown.forEach((one, n) => {
    if (!(one.state === "not saved" && states[n] === "open")) one.state = states[n];
  });
  for (const row of rows) row.item.replaceChildren(...line(row));
  show();
}

function remember(time, fact) {
  undoable.push({ time, fact });
  sessionStorage.undoable = JSON.stringify(undoable.slice(-500));
  byId("error").hidden = rows.every((row) => row.state !== "not saved");
}

function judge(outcome) {
  const row = rows[cursor];
  if (!row) return;
  const alone = Boolean(row.alone);
  const facts = [row, ...(alone ? [] : row.tied)].map((one) => one.fact);
  setState(facts, "saving");
  inTurn(async () => {
    try {
      const { time } = await call("judge", { fact: row.fact, outcome, alone });
      setState(facts, outcome);
      remember(time, row.fact);
      say(`Saved: ${outcome}`);
    } catch (error) {
      setState(facts, "not saved");
      throw new Error(`Not saved. ${error.message}`);
    } finally {
      show();
    }
  });
  move(nextOpen());
}

// Among those still to review, the ones that went with their rule or with a tied fact are passed over.
function nextOpen() {
  const { verdict, sample } = wanted();
  const covered = (row) => row.tied.length && !["open", "not saved"].includes(row.state);
  const passed = (row) => verdict === "open" && (row.state === "rejected by rule" ? !sample : covered(row));
  const place = rows.findIndex((row, n) => n > cursor && !passed(row));
  return place < 0 ? rows.length : place;
}

function undo() {
  inTurn(async () => {
    const last = undoable.at(-1);
    if (!last) return say("Nothing to undo");
    await call("undo", { time: last.time });
    undoable.pop();
    sessionStorage.undoable = JSON.stringify(undoable);
    const find = () => rows.findIndex((row) => String(row.fact) === String(last.fact));
    if (find() < 0) await loadPage({ afresh: true });
    cursor = Math.max(0, find());
    await refreshStates();
    say("Undone");
  });
}

function rejectRule() {
  const row = rows[cursor];
  if (!row?.rule) return;
  inTurn(async () => {
    const { left } = await call("left", { rule: row.rule });
    const dialog = byId("confirm");
    byId("question").textContent = `Reject the ${count(left)} unreviewed predictions whose strongest rule this is?`;
    byId("doomed-rule").textContent = row.rule;
    dialog.returnValue = "";
    dialog.showModal();
    await new Promise((closed) => (dialog.onclose = closed));
    if (!dialog.returnValue) return;
    remember((await call("reject-rule", { rule: row.rule })).time, row.fact);
    await refreshStates();
    say(`Saved: ${count(left)} rejected`);
    move(nextOpen());
  });
}

function filterBy(values) {
  const cleared = { search: "", kind: "", relation: "", rule: "", low: "", high: "" };
  for (const [name, value] of Object.entries({ ...cleared, ...values })) filters.elements[name].value = value;
  filters.elements.sample.checked = false;
  showView("review");
  inTurn(() => loadPage({ afresh: true }));
}

function showView(name) {
  for (const view of ["review", "overview"]) {
    byId(view).hidden = view !== name;
    byId(`show-${view}`).ariaPressed = view === name;
  }
  if (name === "overview") {
    inTurn(async () => byId("overview").replaceChildren(...overview(await call("overview"), filterBy)));
  }
}

const KEYS = {
  a: () => judge("accepted"),
  r: () => judge("rejected"),
  u: () => judge("unsure"),
  z: undo,
  x: rejectRule,
  j: () => move(cursor + 1),
  k: () => move(cursor - 1),
  arrowdown: () => move(cursor + 1),
  arrowup: () => move(cursor - 1),
  s: () => byId("subject")?.click(),
  o: () => byId("object")?.click(),
  "/": () => filters.elements.search.select(),
};

// An undo moves the cursor, and the list's end brings more rows. The next key waits for either.
function press(key) {
  presses = presses.then(() => {
    KEYS[key]();
    return key === "z" || cursor === rows.length ? queue : null;
  });
}

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || byId("confirm").open) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (key === "enter" || key === "escape") {
      event.preventDefault();
      event.target.blur();
    }
  } else if (key === "v") {
    showView(byId("review").hidden ? "review" : "overview");
  } else if (Object.hasOwn(KEYS, key) && !byId("review").hidden) {
    event.preventDefault();
    // A key that is held down may move, but judges only once.
    if (!event.repeat || !"aruzx".includes(key)) press(key);
  }
};

for (const [id, key] of Object.entries({ accept: "a", reject: "r", unsure: "u", undo: "z" })) {
  byId(id).onclick = () => press(key);
}
for (const view of ["review", "overview"]) byId(`show-${view}`).onclick = () => showView(view);
filters.oninput = (event) => {
  if (event.target.matches("select")) event.target.blur();
  inTurn(() => loadPage({ afresh: true }));
};
window.onfocus = () => inTurn(refreshStates);
window.onbeforeunload = (event) => {
  if (rows.some((row) => row.state === "saving")) event.preventDefault();
};

inTurn(async () => {
  const figures = await call("overview");
  const option = (row, name) => new Option(`${name} (${count(row.total)})`, row.key);
  filters.elements.relation.append(...figures.relations.map((row) => option(row, row.label)));
  for (const row of figures.rules) filters.elements.rule.append(option(row, row.key));
  // Repairs are listed apart, so that they do not bury the discoveries.
  const { kind } = filters.elements;
  kind.prepend(...figures.kinds.map((row) => option(row, kindName(row))));
  kind.selectedIndex = 0;
  kind.hidden = figures.kinds.length < 2;
  byId("sample-choice").hidden = !figures.sample;
  filters.elements.sample.checked = Boolean(figures.sample) && figures.sample.judged < figures.sample.size;
  await loadPage({ afresh: true });
});
