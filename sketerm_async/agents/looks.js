// Notes what changes in a document from "watch" to "report", apart from its text.
(what) => {
  const MAX_NOTED = 200;
  const MAX_TOLD = 5;
  // These follow the pointer and the focus, and are gone when those leave.
  const PASSING = /hover|focus|ripple|pressed|animat|transition|touched|dirty|pristine|cursor|caret|blink/i;
  const UNSEEN = /^(id|tabindex|aria-(describedby|activedescendant|controls|owns))$/;
  const UNWATCHED = "canvas, iframe, video, embed, object";

  const last = globalThis.looks;
  last?.stop.abort();
  globalThis.looks = null;

  if (what === "watch") {
    const mine = (globalThis.looks = { stop: new AbortController(), old: new Map(), said: new Set(), selection: String(getSelection()) });
    const { signal } = mine.stop;
    const note = (records) => {
      for (const { type, target, attributeName: name, oldValue, addedNodes, removedNodes } of records) {
        if (mine.old.size >= MAX_NOTED || target.nodeType !== Node.ELEMENT_NODE) continue;
        const moved = [...addedNodes, ...removedNodes]
          .filter((el) => el.matches?.(":not(script, style, link, meta)") && !PASSING.test(el.getAttribute("class")));
        if (type === "attributes" ? UNSEEN.test(name) || PASSING.test(name) : !moved.length) continue;
        if (!mine.old.has(target)) mine.old.set(target, new Map());
        if (!mine.old.get(target).has(name)) mine.old.get(target).set(name, oldValue);
      }
    };
    const observer = new MutationObserver(note);
    observer.observe(document, { subtree: true, childList: true, attributes: true, attributeOldValue: true });
    signal.addEventListener("abort", () => (note(observer.takeRecords()), observer.disconnect()));
    const listen = (type, listener) => addEventListener(type, listener, { capture: true, passive: true, signal });
    listen("change", ({ target }) => /checkbox|radio/.test(target.type) && mine.said.add(`a box is ${target.checked ? "" : "un"}ticked`));
    for (const type of ["pointerdown", "keydown"]) {
      listen(type, ({ target }) => {
        mine.isUnsure ||= Boolean(target.shadowRoot || target.closest?.(UNWATCHED));
        mine.hasInput = true;
      });
    }
    listen("scroll", () => mine.hasInput && mine.said.add("scrolled"));
    return null;
  }

  if (!last) return null;
  const describe = (el, name, was) => {
    if (name === null) return "its parts changed";
    const now = el.getAttribute(name);
    if (name !== "class") return now === was ? "" : `${name} changed`;
    const [before, after] = [was, now].map((text) => new Set((text ?? "").split(/\s+/).filter((word) => word && !PASSING.test(word))));
    const words = [...[...after.difference(before)].map((word) => `+${word}`), ...[...before.difference(after)].map((word) => `-${word}`)];
    return words.length ? `class ${words.join(" ")}` : "";
  };
  const lines = [...last.said];
  for (const [el, old] of last.old) {
    const changes = [...old].map(([name, was]) => describe(el, name, was)).filter(Boolean);
    if (!changes.length || !el.isConnected || !(el.parentElement ?? el).checkVisibility()) continue;
    // A whole text or none, as a part of a secret would get past the mask.
    const text = (el.innerText || el.parentElement?.innerText || "").trim().replace(/\s+/g, " ");
    lines.push(`${el.localName}${text && text.length <= 60 ? ` "${text}"` : ""}: ${changes.join(", ")}`);
  }
  const selection = String(getSelection());
  if (selection !== last.selection) lines.push(`selected: ${selection || "nothing"}`);
  const isDrawn = [...document.querySelectorAll(UNWATCHED)].some((el) => el.checkVisibility());
  return lines.length ? lines.slice(0, MAX_TOLD) : last.isUnsure || isDrawn ? null : [];
}
