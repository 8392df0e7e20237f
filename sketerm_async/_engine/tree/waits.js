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

  // What the page has under way. An animation with no end, such as a caret's, waits for nothing.
  api.activity = (timersEvent) => {
    const animations = [document, ...shadowRoots()].flatMap((root) => root.getAnimations());
    const willEnd = ({ playState, effect }) =>
      playState === "running" && effect?.getComputedTiming().endTime < Infinity;
    const tracked = api.askTimers(`${timersEvent}.count`);
    return {
      timers: api.pageTimers(),
      tracked: tracked === null ? null : Number(tracked) | 0,
      pending: api.askTimers(timersEvent) ?? "[]",
      is_animated: animations.some(willEnd),
    };
  };

  api.stopWaiting = (token) => running.get(token)?.(null);
}
