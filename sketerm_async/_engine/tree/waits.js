// Waits that end on a change of the document.
{
  // Some changes mutate nothing: a typed value, :checked, an animation, a new shadow root.
  const RECHECK_MS = 250;
  const OBSERVED = { subtree: true, childList: true, characterData: true, attributes: true };
  const running = new Map();

  const shadowRoots = () => api.flatElements().map((el) => el.shadowRoot).filter(Boolean);

  // Each gives a string once it holds.
  const CHECKS = {
    change: (_, roots, mutated) => (mutated ? "" : null),
    text: (text) => (api.showsText(text) ? text : null),
    title: (text) => (document.title && document.title.includes(text) ? document.title : null),
    selector: (selector, roots) => {
      for (const root of [document, ...roots]) {
        const el = root.querySelector(selector);
        if (el) return api.describe(el);
      }
      return null;
    },
  };

  // Resolves to the check's string once it holds, or to null when stopped.
  api.waitFor = (token, kind, arg) =>
    new Promise((resolve, reject) => {
      let timer;
      let notBefore = 0;
      let due = false;
      let mutated = false;
      const finish = (result) => {
        observer.disconnect();
        clearTimeout(timer);
        running.delete(token);
        resolve(result);
      };
      const check = () => {
        clearTimeout(timer);
        due = false;
        const began = performance.now();
        const roots = kind === "title" ? [] : shadowRoots();
        let detail;
        try {
          detail = CHECKS[kind](arg, roots, mutated);
        } catch (error) {
          const isSelector = error.name === "SyntaxError";
          reject(isSelector ? api.error("invalid_args", `not a CSS selector: ${arg}`) : error);
          return finish(null);
        }
        if (detail !== null) return finish(detail);
        for (const root of [document, ...roots]) observer.observe(root, OBSERVED);
        // Leave a busy page four fifths of its time.
        const rest = 4 * (performance.now() - began);
        notBefore = performance.now() + rest;
        timer = setTimeout(check, Math.max(RECHECK_MS, rest));
      };
      const observer = new MutationObserver(() => {
        mutated = true;
        const early = notBefore - performance.now();
        if (early <= 0) return check();
        if (due) return;
        due = true;
        clearTimeout(timer);
        timer = setTimeout(check, early);
      });
      running.set(token, finish);
      check();
    });

  // In a tab that draws nothing, neither a frame nor an idle period may ever come.
  const FRAME_LIMIT_MS = 300;
  const UNWATCHED_MS = 3000;
  // `roots` is null when elements have come or gone since the shadow roots were looked for.
  // `running` has the animations of the last call, and `earlier` those from before this wait.
  const watched = { roots: null, changes: 0, changedAt: 0, askedAt: 0, ownCallbacks: 0, running: new WeakSet(), earlier: null };
  // Apps write their title again on a timer.
  const isSameTitle = ({ target, addedNodes: [added], removedNodes: [removed] }) =>
    target.localName === "title" && added && added.data === removed?.data;
  const watcher = new MutationObserver((records) => {
    const isOver = performance.now() > watched.askedAt + UNWATCHED_MS;
    if (isOver || !records.every(isSameTitle)) [watched.changes, watched.changedAt] = [watched.changes + 1, performance.now()];
    if (records.some(({ type }) => type === "childList")) watched.roots = null;
    if (isOver) watcher.disconnect();
  });

  // After the next frame, and after all that the page had queued by then.
  const nextIdle = () =>
    new Promise((resolve) => {
      setTimeout(resolve, document.hidden ? 0 : FRAME_LIMIT_MS);
      watched.ownCallbacks++;
      requestAnimationFrame(() => (watched.ownCallbacks++, requestIdleCallback(resolve)));
    });

  // Like timers, these are numbered in order across worlds.
  const pageCallbacks = () => {
    const [frame, idle] = [requestAnimationFrame(() => {}), requestIdleCallback(() => {})];
    cancelAnimationFrame(frame);
    cancelIdleCallback(idle);
    return frame + idle - (watched.ownCallbacks += 2);
  };

  // Infinite for one with no end, such as a caret's.
  const secondsLeft = ({ playState, playbackRate, currentTime, effect }) => {
    if (playState !== "running" || typeof currentTime !== "number") return Infinity;
    const end = playbackRate < 0 ? 0 : effect?.getComputedTiming().endTime;
    return (end - currentTime) / playbackRate / 1000;
  };

  // What the page has under way. With `isFirst` that is told at once, and `still` counts from now.
  api.activity = async (timersEvent, isFirst) => {
    watched.askedAt = performance.now();
    if (isFirst) watched.roots = null;
    else await nextIdle();
    const began = performance.now();
    const roots = (watched.roots ??= [document, ...shadowRoots()]);
    for (const root of roots) watcher.observe(root, OBSERVED);
    if (isFirst) [watched.changedAt, watched.earlier] = [began, watched.running];
    const animations = roots.flatMap((root) => root.getAnimations())
      .filter((each) => Number.isFinite(secondsLeft(each)));
    watched.running = new WeakSet(animations);
    const tracked = api.askTimers(`${timersEvent}.count`);
    const [background, interval] = api.askTimers(`${timersEvent}.background`)?.split(" ") ?? [];
    return {
      newest_id: setTimeout(() => {}),
      timers: api.pageTimers(),
      tracked: tracked === null ? null : Number(tracked) | 0,
      pending: api.askTimers(timersEvent) ?? "[]",
      quick: Number(api.askTimers(`${timersEvent}.quick`)) | 0,
      interval: Number(interval) | 0,
      background: background === undefined ? null : Number(background) | 0,
      callbacks: pageCallbacks(),
      animations: [...new Set(animations.filter((each) => !watched.earlier.has(each)).map(secondsLeft))],
      changes: watched.changes,
      still: (performance.now() - watched.changedAt) / 1000,
      cost: (performance.now() - began) / 1000,
    };
  };

  api.stopWaiting = (token) => running.get(token)?.(null);
}
