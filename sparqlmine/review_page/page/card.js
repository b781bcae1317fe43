// One prediction: as a line of the list, and in full.

import { element } from "./elements.js";

export function badge(state) {
  return element("span", { className: `state ${state.replaceAll(" ", "-")}` }, state === "open" ? "" : state);
}

export function line(row) {
  return [
    element("span", { className: "confidence" }, row.confidence.toFixed(2)),
    element("span", { className: "words" }, row.sentence),
    badge(row.state),
  ];
}

function resource(row, end) {
  const href = row[`${end}_page`];
  const link = href ? { href, target: "_blank", rel: "noopener noreferrer" } : {};
  return element(href ? "a" : "span", { id: end, title: row[end], ...link }, row[`${end}_label`]);
}

function section(title, items) {
  if (!items.length) return null;
  const list = element("ul", {}, ...items.map((parts) => element("li", {}, ...parts)));
  return element("div", {}, element("h3", {}, title), list);
}

function reason(text, mention) {
  const marked = `[[${mention}]]`;
  const start = mention ? text.indexOf(marked) : -1;
  if (start >= 0) return [text.slice(0, start), element("mark", {}, mention), text.slice(start + marked.length)];
  const [, facts, record] = text.match(/^(.*?)(?: \((a pattern that [^()]*)\))?$/s);
  return [facts, record && element("small", {}, record)];
}

// One verdict covers a fact and its inverses and twins, unless the curator clears the box.
function ties(row) {
  const box = element("input", { type: "checkbox", id: "tied", checked: !row.alone });
  box.onchange = () => (row.alone = !box.checked);
  return section(element("label", {}, box, " The same verdict for"), row.tied.map(line));
}

export function card(row, { onlyThisRule, rejectRule }) {
  const key = (letter) => element("kbd", {}, letter);
  const relation = element("em", { title: row.predicate }, row.predicate_label);
  const hasPages = row.subject_page || row.object_page;
  return [
    element("h2", {}, resource(row, "subject"), " → ", relation, " → ", resource(row, "object")),
    element(
      "p",
      { className: "about" },
      element("meter", { value: row.confidence }),
      `Confidence ${row.confidence.toFixed(2)} (${row.scorer})`,
      row.share !== null && `, share ${row.share.toFixed(2)}`,
      row.repair && ", a repair",
      row.entailed && ", and follows from the ontology",
      hasPages && element("span", {}, "Open the subject ", key("s"), " or the object ", key("o")),
      badge(row.state),
    ),
    ties(row),
    section(`${row.predicate_label} of ${row.subject_label} so far`, [[row.known_values || "none"]]),
    section("Because", row.reasons.map((text, n) => reason(text, n === 0 && row.mention))),
    section("Also", row.evidence.map((text) => [text])),
    section("Other candidates between these two", row.same_pair.map(line)),
    section(`Other candidates for ${row.predicate_label}`, row.same_relation.map(line)),
    row.rule &&
      element(
        "div",
        {},
        element("h3", {}, "Strongest rule"),
        element("p", {}, element("code", {}, row.rule)),
        element("button", { onclick: onlyThisRule }, "Show only this rule"),
        element("button", { onclick: rejectRule }, "Reject all that is left of it ", key("x")),
      ),
  ].filter((part) => part);
}
