// Runs in the page's own world, before its scripts, while a sample is rendered. It notes what they
// look up, and whose text they read and write. `key` names the function that gives the notes.
(key) => {
  if (window !== top) return;
  const MAX_NOTES = 500;
  const { apply } = Reflect;
  const textOf = Object.getOwnPropertyDescriptor(Node.prototype, "textContent").get;
  const [lookups, written, read] = [new Set(), new Set(), new Set()];
  const leaves = new Map();
  const inspected = new Map();
  const wasRead = new WeakSet();
  const note = (set, selector) => selector && set.size < MAX_NOTES && set.add(selector);
  const quoted = (text) => JSON.stringify(String(text));

  function selectorOf(node) {
    const element = node instanceof Element ? node : node.parentElement;
    if (!element?.isConnected || element.ownerDocument !== document) return "";
    if (element.id) return `[id=${quoted(element.id)}]`;
    const [first] = element.classList;
    if (first) return `${element.localName}.${CSS.escape(first)}`;
    const above = element.parentElement;
    return above ? `${selectorOf(above)} > ${element.localName}` : element.localName;
  }

  function inspect(node) {
    if (inspected.size >= MAX_NOTES) return;
    const selector = selectorOf(node);
    const stack = selector && new Error().stack.replace(/:\d+:\d+/g, "");
    if (stack) inspected.set(`${selector} ${stack}`, [selector, stack]);
  }

  // A note that fails must not change what the page's script gets.
  function wrap(holder, name, part, after) {
    const descriptor = Object.getOwnPropertyDescriptor(holder, name);
    if (!descriptor?.[part]) return;
    descriptor[part] = new Proxy(descriptor[part], {
      apply(original, self, args) {
        const before = part === "set" && self instanceof Node ? apply(textOf, self, []) : null;
        const result = apply(original, self, args);
        try {
          after(self, args[0], part === "set" ? before : result);
        } catch {}
        return result;
      },
    });
    Object.defineProperty(holder, name, descriptor);
  }

  const SELECTORS = {
    querySelector: String,
    querySelectorAll: String,
    getElementsByTagName: String,
    getElementById: (id) => `[id=${quoted(id)}]`,
    getElementsByName: (name) => `[name=${quoted(name)}]`,
    getElementsByClassName: (names) =>
      String(names).trim().split(/\s+/).map((name) => `.${CSS.escape(name)}`).join(""),
  };
  for (const holder of [Document.prototype, Element.prototype]) {
    for (const [name, toSelector] of Object.entries(SELECTORS)) {
      wrap(holder, name, "value", (self, argument, result) => {
        const selector = toSelector(argument).replace(/:scope\s*>?\s*/g, "");
        if (selector.length > 300 || !self.isConnected) return;
        note(lookups, selector);
        const first = result instanceof Element ? result : result?.[0];
        if (first && !first.firstElementChild && leaves.size < MAX_NOTES) {
          leaves.set(selector, String(argument));
        }
      });
    }
  }

  const TEXTS = [
    [Node.prototype, "textContent"], [Node.prototype, "nodeValue"], [CharacterData.prototype, "data"],
    [HTMLElement.prototype, "innerText"], [Element.prototype, "innerHTML"],
  ];
  for (const [holder, name] of TEXTS) {
    wrap(holder, name, "get", (self) => {
      if (!wasRead.has(self) && read.size < MAX_NOTES) note(read, selectorOf(self));
      if (!wasRead.has(self)) inspect(self);
      wasRead.add(self);
    });
    wrap(holder, name, "set", (self, _, before) => {
      // To write back the text that was read is to mark it up, as a highlighter does with code.
      const isMarkup = wasRead.has(self) && apply(textOf, self, []) === before;
      if (!isMarkup) note(written, selectorOf(self));
      else if (self instanceof Element) note(lookups, `${self.localName} :is(a, b, em, strong)`);
    });
  }

  wrap(HTMLElement.prototype, "dataset", "get", inspect);
  wrap(Element.prototype, "getAttribute", "value", inspect);
  // A text that is added may be empty on this page alone.
  for (const name of ["append", "prepend", "before", "after", "replaceChildren"]) {
    wrap(Element.prototype, name, "value", (self, added) => {
      if (typeof added === "string") note(written, selectorOf(self));
    });
  }

  // The classes that show, hide or strike something. Null if a sheet may not be read.
  function switches() {
    const found = new Set();
    const walk = (rules) => {
      for (const rule of rules) {
        const { style, selectorText = "" } = rule;
        if (style && (style.display || style.visibility || style.textDecorationLine || style.content)) {
          for (const [name] of selectorText.matchAll(/(?<=\.)[\w-]+/g)) found.add(name);
        }
        walk(rule.styleSheet?.cssRules ?? rule.cssRules ?? []);
      }
    };
    try {
      for (const sheet of document.styleSheets) walk(sheet.cssRules);
    } catch {
      return null;
    }
    return [...found];
  }

  // Where React, Preact, Vue or Svelte is mounted. Any change of its state may rewrite what is there.
  function mounts() {
    const MARK = /^(__reactContainer|_reactRootContainer$|__k$|__vue_app__$|__vue__$)/;
    const found = [];
    const isMarked = (node) =>
      Object.keys(node).some((name) => MARK.test(name)) ||
      (window.__svelte && [...node.childNodes].some((each) => each.nodeType === 8 && each.data === "["));
    const walk = (node) => {
      if (isMarked(node)) found.push(node);
      else for (const child of node.children) walk(child);
    };
    walk(document);
    const wholes = [document, document.documentElement, document.body];
    return found.slice(0, MAX_NOTES).map((node) => (wholes.includes(node) ? "html" : selectorOf(node)));
  }

  const notes = () => ({
    lookups: [...lookups],
    written: [...written, ...mounts()],
    read: [...read],
    inspected: [...inspected.values()],
    leaves: Array.from(leaves, ([selector, name]) => [name, selector]),
    switches: switches(),
  });
  Object.defineProperty(window, key, { value: notes });
}
