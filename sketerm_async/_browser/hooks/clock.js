// A clock that a test controls. `state` is where it stands as a document begins.
(state) => {
  const KEY = Symbol.for("sketerm.clock");
  if (globalThis[KEY]) return globalThis[KEY];
  const RealDate = Date, realSetTimeout = setTimeout.bind(globalThis);
  const realClear = clearTimeout.bind(globalThis), realNow = performance.now.bind(performance);
  const FRAME = 16, MAX_FIRINGS = 100000;
  const timers = new Map();
  // `ticks` only goes forward, and timers follow it. The date is `ticks + offset`, or `fixed`.
  let { paused, fixed } = state;
  let ticks = realNow(), synced = ticks, isRunning = false, wake, lastId = 1e9;
  let offset = state.now + (paused ? 0 : RealDate.now() - state.at) - ticks;

  const sync = () => {
    const real = realNow();
    if (!paused && !isRunning) ticks += real - synced;
    synced = real;
    return ticks;
  };
  const now = () => fixed ?? Math.round(sync() + offset);
  const earliest = () => {
    let first;
    for (const timer of timers.values()) if (!first || timer.due < first.due) first = timer;
    return first;
  };
  const fire = (timer) => {
    if (timer.every === undefined) timers.delete(timer.id);
    else timer.due = Math.max(timer.due, ticks) + Math.max(timer.every, 1);
    try {
      timer.run();
    } catch (error) {
      reportError(error);
    }
  };
  const schedule = () => {
    realClear(wake);
    const next = earliest();
    if (!next || paused || isRunning) return;
    wake = realSetTimeout(() => {
      const timer = earliest();
      if (timer && timer.due <= sync()) fire(timer);
      schedule();
    }, Math.min(next.due - sync(), 2 ** 31 - 1));
  };
  const add = (run, delay, repeats) => {
    // A chain of timers with no delay would otherwise keep a jump from ever ending.
    const wait = Math.max(Number(delay) || 0, isRunning ? 1 : 0), id = ++lastId;
    timers.set(id, { id, run, due: sync() + wait, every: repeats ? wait : undefined });
    schedule();
    return id;
  };
  const callable = (handler, args) =>
    typeof handler === "function" ? () => handler(...args) : () => (0, eval)(String(handler));
  // Promises that a timer settled run before the next one fires.
  const nextTask = () => new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => (port1.close(), resolve());
    port2.postMessage(0);
  });
  const advance = async (by, onlyOnce) => {
    const end = sync() + by;
    isRunning = true;
    try {
      if (onlyOnce) ticks = end;
      for (let count = 0, timer; (timer = earliest()) && timer.due <= end; count++) {
        if (count === MAX_FIRINGS) throw new Error(`over ${MAX_FIRINGS} timers fired`);
        ticks = Math.max(ticks, timer.due);
        fire(timer);
        await nextTask();
      }
      ticks = end;
    } finally {
      sync();
      isRunning = false;
    }
  };

  globalThis.Date = new Proxy(RealDate, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [now()], newTarget),
    apply: () => new RealDate(now()).toString(),
    get: (target, key) => (key === "now" ? now : target[key]),
  });
  performance.now = sync;
  Object.defineProperty(performance, "timeOrigin", { get: () => offset, configurable: true });
  AbortSignal.timeout = (delay) => {
    const controller = new AbortController();
    add(() => controller.abort(new DOMException("signal timed out", "TimeoutError")), delay, false);
    return controller.signal;
  };
  const format = Object.getOwnPropertyDescriptor(Intl.DateTimeFormat.prototype, "format").get;
  const { formatToParts } = Intl.DateTimeFormat.prototype;
  Object.defineProperty(Intl.DateTimeFormat.prototype, "format", {
    get() { return (date = now()) => format.call(this)(date); },
  });
  Intl.DateTimeFormat.prototype.formatToParts = function (date = now()) {
    return formatToParts.call(this, date);
  };
  if (globalThis.Temporal) {
    const { Now, Instant } = Temporal;
    Now.instant = () => Instant.fromEpochMilliseconds(now());
    Now.zonedDateTimeISO = (zone = Now.timeZoneId()) => Now.instant().toZonedDateTimeISO(zone);
    for (const kind of ["PlainDateTime", "PlainDate", "PlainTime"]) {
      Now[`p${kind.slice(1)}ISO`] = (zone) => Now.zonedDateTimeISO(zone)[`to${kind}`]();
    }
  }
  const starters = {
    setTimeout: (handler, delay, ...args) => add(callable(handler, args), delay, false),
    setInterval: (handler, delay, ...args) => add(callable(handler, args), delay, true),
    requestAnimationFrame: (handler) => add(() => handler(ticks), FRAME - (sync() % FRAME), false),
    requestIdleCallback: (handler) =>
      add(() => handler({ didTimeout: false, timeRemaining: () => 50 }), 1, false),
  };
  for (const [name, start] of Object.entries(starters)) if (name in globalThis) globalThis[name] = start;
  for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"]) {
    // A timer from before the clock was installed is a real one.
    const real = globalThis[name]?.bind(globalThis);
    if (real) globalThis[name] = (id) => void (timers.delete(Number(id)) || real(id));
  }

  const steps = {
    look() {},
    set(time) { [fixed, offset] = [null, time - sync()]; },
    fix(time) { fixed = time; },
    pause() { sync(); paused = true; },
    resume() { sync(); paused = false; },
    run: (by) => advance(by, false),
    jump: (by) => advance(by, true),
    async pauseAt(time) {
      steps.pause();
      fixed = null;
      await advance(Math.max(time - now(), 0), true);
      steps.set(time);
    },
  };
  return (globalThis[KEY] = async (step, value) => {
    await steps[step](value);
    schedule();
    return { now: sync() + offset, at: RealDate.now(), paused, fixed };
  });
}
