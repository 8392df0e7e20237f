// What an action did to the control that it was meant for. `_wire` judges the facts.
{
  const MAX_SHOWN = 10_000;
  let watched = null;

  // What a control holds, as a person would read it. Null if it is not a field.
  api.heldBy = (el) => {
    if (api.isDrawnEditor(el)) return api.drawnBy(el).text || (el.value?.trim() ? el.value : "");
    if (el.isContentEditable) return api.linesOf(el);
    if (el.role === "slider" && el.localName !== "input") return el.ariaValueNow;
    return typeof el.value === "string" ? el.value.toWellFormed() : null;
  };

  const chosenIn = (el) =>
    el.localName === "select"
      ? Array.from(el.selectedOptions, (option) => api.normalize(option.label)).join(", ")
      : api.textOf(api.faceOf(el) ?? el) || (el.value ?? "");

  // Begins to note what the page does about `el`, which is to be filled or chosen in.
  api.watchEffect = (el, isChoice = false) => {
    watched?.observer.disconnect();
    const read = () => (isChoice ? chosenIn(el) : api.heldBy(el));
    const mine = (watched = { el, read, before: read(), shown: "", reacted: false });
    mine.observer = new MutationObserver((records) => {
      for (const { type, target, addedNodes } of records) {
        if (el.contains(target)) continue;
        mine.reacted = true;
        for (const node of type === "characterData" ? [target] : addedNodes) {
          if (mine.shown.length < MAX_SHOWN) mine.shown += node.textContent.slice(0, MAX_SHOWN);
        }
      }
    });
    for (const root of new Set([document, el.getRootNode()])) {
      mine.observer.observe(root, { subtree: true, childList: true, characterData: true });
    }
  };

  // `shown` is the text that has appeared elsewhere, as when a field turns its text into a tag.
  api.effectOn = async (el) => {
    if (watched?.el !== el) return null;
    const mine = watched;
    // An editor draws in the next frame, and a field's script may put off its work by a task.
    const isField = el.matches("input, select, textarea") && !api.isDrawnEditor(el);
    await (isField ? new Promise((resolve) => setTimeout(resolve)) : api.nextFrame());
    mine.observer.disconnect();
    const held = mine.read();
    if (held === null) return null;
    const facts = { changed: held !== mine.before, reacted: mine.reacted };
    if (api.isSecret(el)) return { ...facts, secret_length: held.length };
    return { ...facts, held, shown: mine.shown.toWellFormed(), partial: api.isPartlyDrawn(el) };
  };

  let drop = null;

  // Notes whether the page takes a drop. Pages often refuse drops at the document only to keep
  // the browser from opening the file, so there it counts only if the page then changes.
  api.watchDrop = () => {
    drop?.stop.abort();
    const mine = (drop = { stop: new AbortController(), events: {}, passed: false, reacted: false });
    const { signal } = mine.stop;
    const observer = new MutationObserver(() => (mine.reacted = true));
    signal.addEventListener("abort", () => observer.disconnect());
    for (const type of ["dragover", "drop"]) {
      addEventListener(type, (event) => (mine.events[type] = event), { capture: true, signal });
    }
    addEventListener("drop", () => observer.observe(document, { subtree: true, childList: true }),
      { capture: true, signal });
    document.documentElement.addEventListener("drop", (event) => (mine.passed = !event.defaultPrevented), { signal });
    addEventListener("drop", (event) => event.preventDefault(), { signal });
  };

  api.wantsDrop = () => Boolean(drop?.events.dragover?.defaultPrevented);

  api.tookDrop = async (patience) => {
    const until = performance.now() + 1000 * patience;
    const isTaken = () => Boolean(drop?.events.drop) && (!drop.passed || drop.reacted);
    while (!isTaken() && performance.now() < until) await api.nextFrame();
    drop?.stop.abort();
    return isTaken();
  };
}
