// The counts by kind, relation, confidence and rule, and the change set. Each count leads to its list.

import { button, byId, count, element, interval, prose } from "./elements.js";
import { call } from "./server.js";

export const STATES = ["open", "accepted", "rejected", "unsure", "disputed", "accepted as a group", "rejected by rule"];
export const titled = (name) => (name === "open" ? "To review" : name[0].toUpperCase() + name.slice(1));

const paragraph = (...parts) => element("p", {}, ...parts);
const link = (onclick, ...parts) => Object.assign(button(onclick, ...parts), { className: "link" });
const scrolling = (...rows) => element("div", { className: "wide" }, element("table", {}, ...rows));
const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

function estimate(sample) {
  if (!sample) return "For a fair estimate of the rest, start the review with --sample 60.";
  const done = `Random sample: ${count(sample.judged)} of ${count(sample.size)} ${sample.unit} judged.`;
  const three = sample.unit === "predictions" ? "" : `, and at 3 ${interval(sample.precision_at_3)}`;
  return sample.judged ? `${done} Precision at 1 is ${interval(sample.precision_at_1)}${three}.` : done;
}

function bandOf({ key }) {
  const top = Number(key) + 0.1;
  return { label: `${key} to ${top.toFixed(1)}`, filter: { low: key, high: top > 0.95 ? "" : (top - 1e-6).toFixed(6) } };
}

function unreadActions(actions, takeBack) {
  const items = actions.map((one) => {
    const what = `${count(one.count)} ${one.words}, by ${one.reviewer} on ${one.time.slice(0, 10)}: `;
    return element("li", {}, what, ...prose(one.about), " ", link(() => takeBack(one.time), "Take back"));
  });
  return items.length && element("div", { id: "unread" }, element("h3", {}, "Verdicts given unread"), element("ul", {}, ...items));
}

export function overview(figures, { filterBy, takeBack }) {
  const { precision } = figures.progress;
  const states = STATES.filter((state, n) => n < 3 || figures.progress[state]);

  function table(title, rows, describe) {
    const body = rows.map((own) => {
      const { label, filter } = describe(own);
      const figure = (number, verdict) => (number ? link(() => filterBy({ ...filter, verdict }), count(number)) : "–");
      const name = link(() => filterBy({ ...filter, verdict: "" }), ...prose(label));
      const expected = own.open ? `about ${count(Math.round(own.expected))}` : "–";
      return row("td", [name, expected, figure(own.total, ""), ...states.map((state) => figure(own[state], state)), interval(own.precision)]);
    });
    return rows.length && scrolling(row("th", [title, "True ones left", "All", ...states.map(titled), "Precision so far"]), ...body);
  }

  const corrected = figures.taught_by ? `, corrected by ${count(figures.taught_by)} of the verdicts` : "";
  const cut = figures.rule_count > figures.rules.length ? ` (${figures.rules.length} of ${count(figures.rule_count)})` : "";
  return [
    element("h2", {}, precision.total ? `Precision so far: ${interval(precision)}` : "No verdicts yet"),
    paragraph(
      `${count(precision.right)} accepted of the ${count(precision.total)} that were decided one by one. `,
      "Brackets are 95% intervals. This describes what was read, not the rest.",
    ),
    element("p", { id: "estimate" }, estimate(figures.sample)),
    paragraph(`${figures.read} New ones are saved in ${figures.file}, as those of ${figures.reviewer}.`),
    paragraph(`“True ones left” adds up the confidences of those to review${corrected}. Time is best spent where it is large, and a large share of “To review”.`),
    unreadActions(figures.actions, takeBack),
    figures.kinds.length > 1 && table("Kind", figures.kinds, ({ key }) => ({ label: titled(key), filter: { kind: key } })),
    table("Relation", figures.relations, ({ key, label }) => ({ label, filter: { relation: key } })),
    table("Confidence", figures.bands, bandOf),
    table(`Strongest rule${cut}`, figures.rules, ({ key, label }) => ({ label, filter: { rule: key } })),
  ].filter((part) => part);
}

export function changeSummary({ added, deleted, notes, graphs, needs_graph }) {
  byId("target").hidden = !needs_graph;
  for (const one of byId("downloads").querySelectorAll("[data-side]")) one.textContent = `${one.dataset.side}.${graphs.length ? "nq" : "nt"}`;
  return [
    element("h2", {}, `${count(added)} to add, ${count(deleted)} to delete`),
    graphs.length ? paragraph(`Each change goes to the graph that its card shows: ${graphs.join(", ")}.`) : "",
    ...notes.map((note) => paragraph(note)),
  ];
}

export async function download(name) {
  const { text } = await call("download", { name, graph: byId("graph").value });
  element("a", { href: URL.createObjectURL(new Blob([text])), download: name }).click();
}
