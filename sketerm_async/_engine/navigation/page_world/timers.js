// Runs in the page's own world, before its scripts, and keeps track of the timers that they have
// set. With `traces`, a timer that another one sets has the id of the first in that chain as its
// `cause`. Each of these events gets one in answer:
//
// name        the timers that are still to fire
// name.count  how many timers it has accounted for, its own included
// name.whole  whether that list lacks none
// name.quick  the newest cause among the timeouts that are too short to be listed
(name, traces) => {
  if (window !== top) return;
  const [SHORTEST_MS, LONGEST_MS, MAX_PENDING, MAX_SOURCE] = [20, 30000, 100, 2000];
  const [PROMISE_TURNS, QUICK_MS] = [20, 100];
  const { apply } = Reflect;
  const { setTimeout, CustomEvent, Error } = window;
  const { stringify } = JSON;
  const now = performance.now.bind(performance);
  const dispatch = dispatchEvent.bind(window);
  const pending = new Map();
  // With `traces`, the timeouts still to fire that are too short to be worth a timer of our own.
  const quick = new Map();
  let count = 0;
  let running = 0;
  // Until when there may be a timer that `pending` lacks: an interval, or one of a quick chain.
  let unlistedUntil = 0;

  // What a callback does through promises happens in the same task, a few turns later.
  const traced = (work, timer) => function (...args) {
    running = timer.cause;
    quick.delete(timer.id);
    try {
      return apply(work, this, args);
    } finally {
      (async () => {
        for (let turn = 0; turn < PROMISE_TURNS; turn++) await null;
        running = 0;
      })();
    }
  };

  for (const kind of ["setTimeout", "setInterval"]) {
    window[kind] = new Proxy(window[kind], {
      apply(original, self, args) {
        const [work, delay] = [args[0], typeof args[1] === "object" ? NaN : Number(args[1])];
        const timer = { work, delay, due: now() + delay, kind };
        const isTraced = traces && typeof work === "function";
        if (isTraced) args[0] = traced(work, timer);
        const id = (timer.id = apply(original, self, args));
        timer.cause = running || id;
        if (isTraced && kind === "setTimeout" && !(delay >= SHORTEST_MS)) quick.set(id, timer.cause);
        const hasRoom = pending.size < MAX_PENDING;
        if (hasRoom && typeof args[1] !== "object") count++;
        if (kind === "setInterval") unlistedUntil = Infinity;
        else if (!(delay >= SHORTEST_MS)) unlistedUntil = Math.max(unlistedUntil, now() + QUICK_MS);
        if (hasRoom && delay >= SHORTEST_MS && delay <= LONGEST_MS) {
          timer.origin = new Error();
          pending.set(id, timer);
          setTimeout(() => pending.delete(id), delay);
          count++;
        }
        return id;
      },
    });
  }
  for (const kind of ["clearTimeout", "clearInterval"]) {
    window[kind] = new Proxy(window[kind], {
      apply: (original, self, args) => (pending.delete(args[0]), quick.delete(args[0]), apply(original, self, args)),
    });
  }

  addEventListener(`${name}.count`, () => {
    dispatch(new CustomEvent(`${name}.count.answer`, { detail: count }));
  });

  addEventListener(`${name}.whole`, () => {
    dispatch(new CustomEvent(`${name}.whole.answer`, { detail: now() > unlistedUntil }));
  });

  addEventListener(`${name}.quick`, () => {
    let newest = 0;
    quick.forEach((cause) => (newest = cause > newest ? cause : newest));
    dispatch(new CustomEvent(`${name}.quick.answer`, { detail: newest }));
  });

  // Old libraries replace `Array.from` and give arrays a `toJSON`, so neither is used.
  addEventListener(name, () => {
    let timers = "";
    try {
      pending.forEach(({ work, delay, due, kind, origin, cause }, id) => {
        timers += `${timers && ","}${stringify({
          id,
          cause,
          delay: delay / 1000,
          left: (due - now()) / 1000,
          repeats: kind === "setInterval",
          source: String(work).slice(0, MAX_SOURCE).toWellFormed(),
          place: /https?:\/\/[^\s)]+/.exec(origin.stack)?.[0] ?? "",
        })}`;
      });
      dispatch(new CustomEvent(`${name}.answer`, { detail: `[${timers}]` }));
    } catch {}
  });
}
