// Calls to the server, and the verdicts that it has not saved yet.

import { busyUntil } from "./activity.js";
import { count, warn } from "./elements.js";

const PATIENCE = 2000; // milliseconds that a verdict may take before the page stops
const RETRY = 1000;
const NO_ANSWER = "The server does not answer.";
const RESTART = `If it has stopped, start \`sparqlmine review\` again with --port ${location.port}, and open the address that it prints.`;

export const hooks = { answered() {}, saved() {}, refused() {}, stalled() {} };
export const unsaved = [];
export let stalled = false;
let owner = "";
let queue = Promise.resolve();
let sending = null;
let lastGiven = 0;

async function request(name, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${name}`, { ...options, signal: AbortSignal.timeout(120_000) }).catch(() => {
    throw new Error(`${NO_ANSWER} ${RESTART}`);
  });
  const answer = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (answer.error) throw Object.assign(new Error(answer.error), { isFinal: response.status === 400 });
  hooks.answered(answer);
  return answer;
}

// Calls run one after another, so that no answer is older than the one before it.
export function call(name, body = {}) {
  const answer = queue.then(() => request(name, body));
  queue = answer.catch(() => {});
  return answer;
}

function stall(reason) {
  stalled = true;
  warn(`Not saved yet: ${count(unsaved.length)}. This browser keeps your verdicts and tries again. ${reason}`);
  hooks.stalled();
}

async function sendAll() {
  while (unsaved.length) {
    const [verdict] = unsaved;
    const timer = setTimeout(() => stalled || stall(`${NO_ANSWER} ${RESTART}`), PATIENCE);
    const answer = await call(verdict.name, verdict.body).catch((error) => error);
    clearTimeout(timer);
    if (answer instanceof Error && !answer.isFinal) {
      stall(answer.message);
      await new Promise((later) => setTimeout(later, RETRY));
      continue;
    }
    localStorage.removeItem(unsaved.shift().key);
    if (stalled) warn("");
    stalled = false;
    hooks[answer instanceof Error ? "refused" : "saved"](verdict, answer);
  }
  sending = null;
}

// Resolves once every verdict is saved.
export const allSaved = () => sending ?? Promise.resolve();

// The browser stores the verdict first, so that it outlives a reload or a restart.
// Its time goes with it, so that it is saved only once and never replaces a later one.
export function save(verdict) {
  lastGiven = Math.max(Date.now(), lastGiven + 1);
  verdict.body.given = lastGiven;
  const key = `unsaved ${owner}\n${lastGiven} ${verdict.place}`;
  localStorage.setItem(key, JSON.stringify(verdict));
  unsaved.push({ ...verdict, key });
  sending ??= busyUntil(sendAll());
}

// Sends what an earlier page of the same review left unsaved, and leads such a page to this address.
export function takeOver(name) {
  owner = name;
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(`unsaved ${owner}\n`));
  unsaved.push(...keys.sort().map((key) => ({ ...JSON.parse(localStorage.getItem(key)), key })));
  if (unsaved.length) sending = busyUntil(sendAll());
  const pages = new BroadcastChannel(owner);
  pages.onmessage = ({ data: path }) => path !== location.pathname && location.replace(path + location.hash);
  return allSaved().then(() => pages.postMessage(location.pathname));
}
