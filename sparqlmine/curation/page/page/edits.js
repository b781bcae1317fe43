// What accepting a card does to the graph: a small diff, and the curator's choice among several.

import { button, count, element, isolated } from "./elements.js";

const SIGNS = { delete: "−", insert: "+" };

function valueBox(edit, { draft, change }) {
  const box = element("input", { id: "right-value", value: draft.value, placeholder: `type ${edit.hint}`, ariaLabel: "The right value" });
  box.oninput = () => change({ value: box.value });
  return box;
}

// Only the first open line has the box, though a fact in several graphs has one in each.
function diffLine(line, box) {
  const terms = line.labels.map((label, place) => (place === line.open ? (box ?? "the same") : isolated(label)));
  const notes = [line.graph && `in ${line.graph}`, line.by_hand && "by hand"].filter((note) => note).join(", ");
  return element(
    "li",
    { className: line.open === null ? line.verb : "open", title: line.text },
    element("strong", { ariaLabel: line.verb }, SIGNS[line.verb]),
    element("span", {}, terms[0], " → ", terms[1], " → ", terms[2], notes && element("small", {}, notes)),
  );
}

export function diff(lines, box) {
  const firstOpen = lines.find((line) => line.open !== null);
  const shown = lines.filter((line) => line.open === null || box);
  return element("ul", { className: "diff" }, ...shown.map((line) => diffLine(line, line === firstOpen ? box : null)));
}

function remarks(edit, isChosen, actions) {
  const totals = `In all it deletes ${count(edit.deletes)} and inserts ${count(edit.inserts)}. `;
  const showAll = Object.assign(button(() => actions.unfold(edit), "Show all"), { className: "link" });
  const ifEmpty = edit.lines.some(({ verb }) => verb === "delete") ? "only deletes the fact" : "changes nothing";
  return [
    edit.more > 0 && element("small", {}, totals, showAll),
    edit.by_hand > 0 && element("small", {}, "No update can make what is marked “by hand”, so the change set only lists it."),
    isChosen && edit.hint && element("small", {}, `With no value typed (`, element("kbd", {}, "e"), `), accepting ${ifEmpty}.`),
  ];
}

function option(edit, number, row, actions) {
  const { draft, change } = actions;
  const isChosen = draft.choice === number;
  const lines = edit.lines.filter((line) => !draft.alone || line.change === 0);
  const radio = element("input", { type: "radio", name: "edit", checked: isChosen, onchange: () => change({ choice: number, value: "" }) });
  const title = row.edits.length > 1 && element("label", {}, radio, ` ${edit.title} `, element("kbd", {}, `${number + 1}`));
  const nothing = !lines.length && !title && element("p", {}, "No edit is known, so this only confirms the fault and changes nothing.");
  const box = isChosen && edit.hint ? valueBox(edit, actions) : null;
  const className = isChosen ? "edit chosen" : "edit";
  return element("div", { className }, title, nothing, diff(lines, box), ...remarks(edit, isChosen, actions));
}

export function edits(row, actions) {
  const options = row.edits.map((edit, number) => option(edit, number, row, actions));
  const none = !options.length && element("p", {}, "This file does not hold the edit, so nothing is changed. Save the audit as .ttl to get it.");
  const outdated = row.outdated && element("p", { className: "fault" }, "The edit that was accepted is no longer offered. Accept it again to change the graph.");
  return element("div", { id: "edits" }, element("h3", {}, "What accepting it does"), outdated, none, ...options);
}
