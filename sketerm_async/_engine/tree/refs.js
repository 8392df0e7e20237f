// Refs: names for nodes that can leave the page and come back.
//
// A ref is "KEY:N". KEY is this document's alone and N is never given twice, so a ref means one
// node for ever. That is not enough where a framework keeps a list's elements and moves the
// content through them: the Delete button of "milk" silently becomes that of "eggs". So the text of
// each list row is remembered, and a row that now stands for something else loses its refs.
{
  const { ELEMENT_NODE, TEXT_NODE } = Node;
  const KEY = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const ROW_TAGS = new Set(["li", "tr", "article"]);
  const ROW_ROLES = new Set(["listitem", "row", "article"]);
  const MAX_CLIMB = 8;
  const MAX_PIECES = 12;

  const numbers = new WeakMap();
  const nodes = new Map();
  let issued = 0;
  let sweepAt = 50_000;
  // The list element -> each of its rows -> that row's first few texts.
  const lists = new Map();
  // The lists that are known to be as they were last read, each with the observer that says so.
  const untouched = new WeakMap();
  let metShadow = false;

  api.documentKey = () => KEY;

  api.numberOf = (node) => {
    let number = numbers.get(node);
    if (number === undefined) {
      number = ++issued;
      numbers.set(node, number);
      nodes.set(number, new WeakRef(node));
      if (nodes.size > sweepAt) {
        for (const [old, ref] of nodes) if (!ref.deref()) nodes.delete(old);
        sweepAt = Math.max(sweepAt, 2 * nodes.size);
      }
    }
    return number;
  };

  api.refOf = (node) => `${KEY}:${api.numberOf(node)}`;

  // The element, text node or document behind a ref.
  api.nodeOf = (ref) => {
    const [key, number] = ref.split(":");
    const node = key === KEY ? nodes.get(Number(number))?.deref() : null;
    if (!node?.isConnected || (node.ownerDocument ?? node) !== document) return null;
    for (let up = api.flatParent(node); up; up = api.flatParent(up)) {
      if (lists.has(up)) retireReusedRows(up);
    }
    return nodes.has(Number(number)) ? node : null;
  };

  api.elementOf = (ref) => {
    const node = api.nodeOf(ref);
    if (node === document) return document.documentElement;
    return node?.nodeType === TEXT_NODE ? api.flatParent(node) : node;
  };

  api.elementsOf = (refs) => refs.map(api.elementOf).filter(Boolean);

  api.refIfOwn = (node) => ((node.ownerDocument ?? node) === document ? api.refOf(node) : null);

  const isShadowed = (el, tag = el.localName) => tag === "slot" || Boolean(el.shadowRoot);

  const touch = (list) => {
    untouched.get(list)?.disconnect();
    untouched.delete(list);
  };

  const piecesOf = (node, pieces = []) => {
    const tag = node.localName;
    metShadow ||= isShadowed(node, tag);
    const children = api.flatChildren(node, tag);
    for (let at = 0; at < children.length && pieces.length < MAX_PIECES; at++) {
      const child = children[at];
      const type = child.nodeType;
      if (type === TEXT_NODE) {
        const text = child.data.trim();
        if (text) pieces.push(text);
      } else if (type === ELEMENT_NODE) {
        piecesOf(child, pieces);
      }
    }
    return pieces;
  };

  const readRows = (list) => {
    const rows = new Map();
    metShadow = isShadowed(list);
    for (const row of api.flatChildren(list)) {
      if (row.nodeType === ELEMENT_NODE) rows.set(row, piecesOf(row));
    }
    // An observer sees neither into a shadow root nor through a slot.
    if (!metShadow) {
      untouched.set(list, new MutationObserver(() => touch(list)));
      untouched.get(list).observe(list, { subtree: true, childList: true, characterData: true });
    }
    return rows;
  };

  const forget = (node) => {
    nodes.delete(numbers.get(node));
    numbers.delete(node);
    for (const child of api.flatChildren(node)) forget(child);
  };

  // A row is known by its first text that no other row has, words before numbers. One row that
  // loses it was edited. If it turns up in another row, or other rows lose theirs, content moved.
  const retireReusedRows = (list) => {
    if (untouched.get(list)?.takeRecords().length === 0) return;
    touch(list);
    const before = lists.get(list);
    const now = readRows(list);
    lists.set(list, now);
    const isGone = (row, piece) => !now.get(row)?.includes(piece);
    const changed = [...before].filter(([row, pieces]) => pieces.some((p) => isGone(row, p)));
    if (!changed.length) return;

    const counts = new Map();
    for (const pieces of before.values()) {
      for (const piece of new Set(pieces)) counts.set(piece, (counts.get(piece) ?? 0) + 1);
    }
    const lost = new Map();
    for (const [row, pieces] of changed) {
      const own = pieces.filter((piece) => counts.get(piece) === 1);
      const key = own.find((piece) => /\p{L}/u.test(piece)) ??
        (own[0] === pieces[0] ? own[0] : own.at(-1));
      if (key !== undefined && isGone(row, key)) lost.set(row, key);
    }
    const present = new Set([...now.values()].flat());
    for (const [row, key] of lost) {
      if (now.has(row) && (lost.size > 1 || present.has(key))) forget(row);
    }
  };

  const isLookalike = (el, other) =>
    other?.localName === el.localName && other.classList[0] === el.classList[0] &&
    other.childElementCount === el.childElementCount;

  const rowAround = (control) => {
    let lookalike = null;
    let el = api.flatParent(control);
    for (let climbed = 0; el && el !== document.body && climbed < MAX_CLIMB; climbed++) {
      if (ROW_TAGS.has(el.localName) || ROW_ROLES.has(el.getAttribute("role"))) return el;
      if (!lookalike && el.childNodes.length > 1 &&
          (isLookalike(el, el.nextElementSibling) || isLookalike(el, el.previousElementSibling))) {
        lookalike = el;
      }
      el = api.flatParent(el);
    }
    return lookalike;
  };

  // Called before a walk hands out numbers.
  api.retireReusedRows = () => {
    for (const list of lists.keys()) {
      if (list.isConnected) retireReusedRows(list);
      else lists.delete(list), touch(list);
    }
  };

  // Called for each control that a walk lists.
  api.watchRowOf = (control) => {
    const row = rowAround(control);
    const list = row && api.flatParent(row);
    if (list && !lists.has(list)) lists.set(list, readRows(list));
  };
}
