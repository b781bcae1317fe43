// The counts by relation, confidence and rule. A row's name leads to its predictions.

import { count, element, interval } from "./elements.js";

const MOST_ROWS = 100;
const COLUMNS = ["Predictions", "To review", "Accepted", "Rejected", "Unsure", "Rejected by rule"];
const KEYS = ["total", "open", "accepted", "rejected", "unsure", "rejected by rule"];

export const kindName = (row) => ({ discoveries: "Discoveries", repairs: "Repairs" })[row.key];

function table(title, rows, nameOf, choose) {
  const cell = (tag, content) => element(tag, {}, content);
  const header = [title, ...COLUMNS, "Precision so far"].map((name) => cell("th", name));
  const body = rows.slice(0, MOST_ROWS).map((row) =>
    element(
      "tr",
      {},
      cell("td", element("button", { className: "link", onclick: () => choose(row) }, nameOf(row))),
      ...KEYS.map((key) => cell("td", row[key] ? count(row[key]) : "–")),
      cell("td", interval(row.precision)),
    ),
  );
  const cut = rows.length > MOST_ROWS && cell("caption", `The largest ${MOST_ROWS} of ${count(rows.length)}`);
  return element("table", {}, cut, element("tr", {}, ...header), ...body);
}

function estimate(sample) {
  if (!sample) return "For a fair estimate of the rest, start the review with --sample 60.";
  const done = `Random sample: ${count(sample.judged)} of ${count(sample.size)} ${sample.unit} judged.`;
  const three = sample.unit === "predictions" ? "" : `, and at 3 ${interval(sample.precision_at_3)}`;
  return sample.judged ? `${done} Precision at 1 is ${interval(sample.precision_at_1)}${three}.` : done;
}

export function overview(figures, filterBy) {
  const { precision } = figures.progress;
  const top = (row) => (Number(row.key) + 0.1).toFixed(1);
  return [
    element("h2", {}, precision.total ? `Precision so far: ${interval(precision)}` : "No verdicts yet"),
    element(
      "p",
      {},
      `${count(precision.right)} accepted of the ${count(precision.total)} that you decided one by one. `,
      "Brackets are 95% intervals. This describes what you read, not the rest.",
    ),
    element("p", { id: "estimate" }, estimate(figures.sample)),
    element("p", {}, `Verdicts are saved in ${figures.file}, as those of ${figures.reviewer}.`),
    ...(figures.kinds.length > 1 ? [table("Kind", figures.kinds, kindName, (row) => filterBy({ kind: row.key }))] : []),
    table("Confidence", figures.bands, (row) => `${row.key} to ${top(row)}`, (row) =>
      filterBy({ low: row.key, high: top(row) === "1.0" ? "" : (top(row) - 1e-6).toFixed(6) }),
    ),
    table("Relation", figures.relations, (row) => row.label, (row) => filterBy({ relation: row.key })),
    table("Strongest rule", figures.rules, (row) => row.key, (row) => filterBy({ rule: row.key })),
  ];
}
