// Marks the views with aria-busy while something is under way that will change them.

let pending = 0;

function add(change) {
  pending += change;
  for (const view of document.querySelectorAll("main")) view.ariaBusy = pending > 0;
}

export function busyUntil(done) {
  add(1);
  return done.finally(() => add(-1));
}

// For the time in which an action waits for the curator.
export function idleUntil(answered) {
  add(-1);
  return answered.finally(() => add(1));
}

// A click is lost if its target is replaced between the press and the release.
export async function clickFinished() {
  while (document.querySelector(":is(button, input, a):active")) await new Promise(requestAnimationFrame);
}
