// What only DevTools can see, and the engine passes on: listeners and closed shadow roots.
{
  // DevTools' number for a node -> the node.
  const known = new Map();
  let listeners = new WeakMap();

  api.learnNodes = (...args) => {
    for (const [at, id] of args.pop().entries()) known.set(id, new WeakRef(args[at]));
  };

  // Each entry is a node's number, and "click" or "press" for what it listens to.
  api.setListeners = (entries) => {
    listeners = new WeakMap();
    for (const [id, kind] of entries) {
      const node = known.get(id)?.deref();
      if (node) listeners.set(node, kind);
    }
  };

  api.listenerOf = (el) => listeners.get(el);

  // This world has its own wrapper of each node, so the page sees none of these properties.
  api.openRoots = (...args) => {
    for (const root of args.slice(0, -1)) {
      if (root.ownerDocument !== document || root.host.shadowRoot) continue;
      Object.defineProperty(root.host, "shadowRoot", { value: root });
      api.hasClosedRoots = true;
    }
  };

  api.documentNode = () => document;

  // The body, unless a script has put something beside it. The head's styles are often most of
  // the markup.
  api.shownPart = () => {
    const { head, body, documentElement: root } = document;
    return head && body && root.childElementCount === 2 ? body : document;
  };
}
