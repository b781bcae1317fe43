// One prediction or finding: as a line of the list, and in full.

import { diff, edits } from "./edits.js";
import { button, element, isolated, prose } from "./elements.js";

const SCORES = {
  bound: "a cautious estimate from its rules' counts",
  max: "that of its best rule",
  "noisy-or": "that of its rules combined",
};
const FAULTS = {
  wrong: "This fact is in the graph, and looks wrong.",
  missing: "A value seems to be missing here.",
  duplicate: "These two look like the same thing.",
};

const key = (letter) => element("kbd", {}, letter);
export const sentence = (row) => row.labels.map((label) => `\u2068${label || "?"}\u2069`).join(" → ");
export const byWhom = (row) => row.verdicts.map(([words, name]) => `${words} by ${name}`.replace("rule by", "rule, by")).join(", ");

function badge(state, text = state) {
  return state !== "open" && element("span", { className: `state ${state.replaceAll(" ", "-")}` }, text);
}

function words([subject, relation, value], properties) {
  return element("span", { className: "words", ...properties }, isolated(subject), " → ", isolated(relation), " → ", isolated(value || "?"));
}

export function line(row, stateOf) {
  const kind = row.claim[3];
  const state = badge(stateOf(row));
  return [
    element("span", { className: "confidence" }, row.confidence.toFixed(2)),
    kind && element("span", { className: "kind" }, kind),
    words(row.labels, { title: sentence(row) }),
    state && Object.assign(state, { title: byWhom(row) }),
  ].filter((part) => part);
}

function resource(row, end) {
  const href = row[`${end}_page`];
  const link = href ? { href, target: "_blank", rel: "noopener noreferrer" } : {};
  return element(href ? "a" : "span", { id: end, title: row[end], ...link }, isolated(row[`${end}_label`] || "?"));
}

function section(title, items) {
  if (!items.length) return null;
  const list = element("ul", {}, ...items.map((parts) => element("li", {}, ...parts)));
  return element("div", {}, element("h3", {}, title), list);
}

function reason(text, mention) {
  const [, source, quoted] = text.match(/^(the text about .*? says:) “(.*)”$/s) ?? [];
  const start = mention && quoted ? quoted.indexOf(`[[${mention}]]`) : -1;
  if (start >= 0) {
    const parts = [quoted.slice(0, start), element("mark", {}, mention), quoted.slice(start + mention.length + 4)];
    return [element("small", {}, source), element("blockquote", { dir: "auto" }, ...parts)];
  }
  const [, facts, record] = text.match(/^(.*?)(?: \((a pattern that [^()]*)\))?$/s);
  return [...prose(facts), record && element("small", {}, record)];
}

function confidence(row) {
  const [now, before] = [row.confidence.toFixed(2), row.stated.toFixed(2)];
  const notes = [
    now === before ? SCORES[row.scorer] : `corrected from ${before} by the verdicts`,
    row.share !== null && row.share !== undefined && `${row.share.toFixed(2)} if any answer is missing`,
    row.entailed && "follows from the ontology",
  ];
  const text = [`Confidence ${now}`, ...notes].filter((note) => note).join(", ");
  return element("p", { className: "about" }, element("meter", { value: row.confidence }), text);
}

// One verdict covers a fact and its inverses and twins, unless the curator clears the box.
function ties(row, { draft, change, stateOf }) {
  const box = element("input", { type: "checkbox", id: "tied", checked: !draft.alone, onchange: () => change({ alone: !box.checked }) });
  return section(element("label", {}, box, " The same verdict for"), row.tied.map((one) => line(one, stateOf)));
}

// In a dispute both buttons show, so that either reviewer can concede.
function premise(one, judgePremise) {
  const action = (outcome, text) => Object.assign(button(() => judgePremise(one, outcome), text), { className: "link premise" });
  const mark = one.state === "accepted" ? badge("rejected", "wrong") : one.state === "disputed" && badge(one.state);
  const isPlain = one.edit.lines.length === 1 && !one.edit.lines[0].graph && !one.edit.by_hand;
  return [
    words(one.labels),
    mark && Object.assign(mark, { title: byWhom(one) }),
    " ",
    one.state !== "accepted" && action("accepted", "Mark as wrong"),
    ["accepted", "disputed"].includes(one.state) && action("rejected", "It is right after all"),
    !isPlain && element("details", {}, element("summary", {}, "What that deletes"), diff(one.edit.lines)),
  ];
}

export function card(row, actions) {
  const relation = element("em", { title: row.predicate }, isolated(row.predicate_label));
  const lines = (rows) => rows.map((one) => line(one, actions.stateOf));
  const known = [row.subject_label, row.predicate_label, row.known_values || "nothing yet"];
  const state = actions.stateOf(row);
  return [
    element("h2", {}, resource(row, "subject"), " → ", relation, " → ", resource(row, "object")),
    row.kind && element("p", { className: "fault" }, FAULTS[row.kind]),
    confidence(row),
    state !== "open" && element("p", { id: "verdicts" }, badge(state), " ", isolated(byWhom(row).replace(new RegExp(`^${state},? `), ""))),
    ties(row, actions),
    !row.kind && section("The graph already says", [[words(known)]]),
    section("Because", row.reasons.map((text, n) => reason(text, n === 0 && row.mention))),
    section("Likely correction", row.correction ? [prose(row.correction)] : []),
    edits(row, actions),
    section("Also", row.evidence.map(prose)),
    section("The facts that it rests on. The change set deletes one that you find wrong", row.premises.map((one) => premise(one, actions.judgePremise))),
    section(`Other ${row.kind ? "findings" : "candidates"} between these two`, lines(row.same_pair)),
    section(`Other ${row.kind ? "findings" : "candidates"} for ${row.predicate_label}`, lines(row.same_relation)),
    row.repair && section("This is a mechanical repair", [[button(actions.sampleGroup, "Read a sample, then accept all like it")]]),
    row.group !== row.predicate && section("This is one of a class's types", [[button(actions.sampleGroup, "Read a sample, then accept all like it")]]),
    row.rule &&
      section(row.kind ? "Constraint" : "Strongest rule", [
        [element("span", { title: row.rule }, ...prose(row.rule_words))],
        [button(actions.onlyThisRule, "Show only these"), button(actions.rejectRule, "Reject all that are left ", key("x"))],
      ]),
    (row.subject_page || row.object_page) && element("p", { className: "pages" }, "Open the subject ", key("s"), " or the object ", key("o")),
  ].filter((part) => part);
}
