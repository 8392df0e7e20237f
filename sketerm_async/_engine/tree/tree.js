// One frame's part of a snapshot. The engine joins the frames and writes the text.
{
  const MAX_TEXT = 4000;
  // Roles that only style or group: their content is listed in their place.
  const SEE_THROUGH = new Set(["", "deletion", "emphasis", "insertion", "mark", "rowgroup",
    "strong", "subscript", "superscript", "time"]);
  // Named after all they hold. Where that is more than text, the children say it once.
  const CELLS = new Set(["cell", "columnheader", "gridcell", "row", "rowheader"]);
  const KEPT_WHEN_EMPTY = new Set(["cell", "columnheader", "gridcell", "rowheader", "iframe",
    "image", "separator", "progressbar", "meter", "dialog", "alertdialog"]);
  const LEAVES = new Set(["textbox", "searchbox", "image"]);
  const FRAMES = new Set(["iframe", "frame"]);
  const NO_STATES = [];

  const item = (node, role, name, states = NO_STATES, value = "", children = []) =>
    ({ node, role, name, states, value, children });

  // Collects one element's children. Neighbouring inline texts join into one run.
  class Content {
    items = [];
    text = "";
    first = null;

    addText(node) {
      if (!this.first && /\S/.test(node.data)) this.first = node;
      if (this.first) this.text += node.data;
    }

    endRun() {
      const text = this.first && api.normalize(this.text);
      if (text) this.items.push(item(this.first, "text", text));
      this.text = "";
      this.first = null;
    }

    add(child) {
      this.endRun();
      this.items.push(child);
    }
  }

  const isRun = (child) => child.node.nodeType === Node.TEXT_NODE;
  const isPlain = (child) =>
    child.role === "text" && !child.states.length && !child.children.length;

  // A label's text is already the name of its control.
  const namesAControl = (el) =>
    el.localName === "label" && el.control && !api.isHidden(el.control) &&
    !el.control.matches("[aria-label], [aria-labelledby]");

  // `around` says what holds here: `pointer` (the cursor is a hand), `inControl`, and `said`
  // (the text is part of a name that is listed anyway).
  const collect = (el, style, content, around) => {
    const speaks = !around.said && style.visibility === "visible";
    for (const child of api.renderedChildren(el, style)) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child, content, around);
      else if (speaks && child.nodeType === Node.TEXT_NODE) content.addText(child);
    }
  };

  const childrenOf = (el, style, around) => {
    const content = new Content();
    collect(el, style, content, around);
    content.endRun();
    return content.items;
  };

  const visit = (el, content, around, forced = false) => {
    const style = api.styleOf(el);
    if (!forced && (api.isUnrendered(el, style) || api.isAriaHidden(el))) return;
    const visible = style.visibility === "visible";
    let role = visible ? api.roleOf(el) : "";
    const inline = api.isInline(el, style);
    if (role === "code" && inline && content.first) role = "";

    const isControl = api.CONTROLS.has(role);
    let clickable = false;
    if (!isControl && !around.inControl && visible && el !== document.body) {
      const pointer = style.computed.cursor === "pointer";
      const said = namesAControl(el);
      clickable = !said && ((pointer && !around.pointer) || el.hasAttribute("onclick"));
      if (said || pointer !== around.pointer) around = { ...around, pointer, said: said || around.said };
    }

    if (SEE_THROUGH.has(role) && !clickable && !forced && !(visible && standsOut(el, around))) {
      if (!inline) content.endRun();
      const start = content.items.length;
      collect(el, style, content, around);
      if (inline) return;
      content.endRun();
      // A block's only text goes by the block, which outlives a change of that text.
      if (content.items.length === start + 1 && isRun(content.items[start])) {
        content.items[start].node = el;
      }
      return;
    }

    if (SEE_THROUGH.has(role)) role = "";
    const listed = describe(el, style, role, isControl ? { ...around, inControl: true } : around);
    if (clickable) listed.states.push("clickable");
    if (isControl || clickable) around.controls.push(el);
    const isEmpty = !listed.name && !listed.children.length && !listed.value;
    if (!isEmpty || isControl || clickable || forced || KEPT_WHEN_EMPTY.has(role)) {
      content.add(listed);
    } else if (!inline) {
      content.endRun();
    }
  };

  const standsOut = (el, around) =>
    !around.said && (el.hasAttribute("aria-label") || (el === around.focused && el !== document.body));

  const describe = (el, style, role, around) => {
    let name = "";
    let fromContent = false;
    if (api.CONTROLS.has(role) || isNameable(el, role)) ({ name, fromContent } = api.naming(el, role, style));
    const said = fromContent ? role !== "treeitem" : around.said && !("labels" in el);
    const isLeaf = LEAVES.has(role) || el.localName === "option"
      || (fromContent && !el.firstElementChild && !el.shadowRoot && el.localName !== "slot");
    let children = isLeaf ? [] : childrenOf(el, style, said === around.said ? around : { ...around, said });
    if (role === "treeitem" && fromContent) children = children.filter((child) => !isPlain(child));
    if (fromContent) children = children.filter((child) => child.role !== "image");
    if (children.length === 1 && isPlain(children[0]) && (!name || name === children[0].name) &&
        !api.CONTROLS.has(role)) {
      name = children.pop().name;
    } else if (name && children.length && isPlain(children[0]) && children[0].name === name) {
      children.shift();
    }
    const states = api.statesOf(el, role, around.focused);
    const shown = role || (children.length ? "generic" : "text");
    return item(el, shown, name, states, api.valueOf(el, role), children);
  };

  // Most elements have no name, and finding that out the long way is most of a walk's time.
  const NAMED_BY_HOST = new Set(["fieldset", "img", "meter", "optgroup", "output", "progress",
    "svg", "table"]);
  const isNameable = (el, role) =>
    (api.isNamedFromContent(role) && !CELLS.has(role)) || NAMED_BY_HOST.has(el.localName) ||
    el.hasAttribute("aria-label") || el.hasAttribute("aria-labelledby") ||
    (el.hasAttribute("title") && !CELLS.has(role));

  const build = (root, controls = []) => {
    const around = {
      controls, focused: api.activeElement(), pointer: false, inControl: false, said: false,
    };
    const content = new Content();
    if (root.nodeType === Node.TEXT_NODE) return item(root, "text", runFrom(root));
    if (root !== document) {
      const parent = api.flatParent(root);
      around.pointer = Boolean(parent) && getComputedStyle(parent).cursor === "pointer";
      visit(root, content, around, true);
      return content.items[0];
    }
    if (document.documentElement) visit(document.documentElement, content, around);
    content.endRun();
    return item(document, "document", api.normalize(document.title), NO_STATES, "", content.items);
  };

  const search = (from, test) => {
    if (test(from)) return from;
    for (const child of from.children) {
      const found = search(child, test);
      if (found) return found;
    }
    return null;
  };

  // The whole run of text that starts at this text node.
  const runFrom = (node) =>
    search(build(document), (found) => found.node === node)?.name ?? api.textOf(node);

  const isRendered = (node) => {
    for (let el = node; el; el = api.flatParent(el)) {
      if (el.nodeType === Node.ELEMENT_NODE && api.isUnrendered(el, api.styleOf(el))) return false;
    }
    return true;
  };

  const clip = (text, limit) =>
    text.length <= limit ? text : text.slice(0, limit + (text.codePointAt(limit - 1) > 0xffff));

  // The tree under `ref`, or the document's; null if the ref is stale. Each row is
  // [number, depth, role, name, name's cut, states, value, children]. A value is kept longer than
  // the engine will show it, so that the engine can tell when it cuts.
  api.walk = (ref) => {
    api.retireReusedRows();
    const root = ref ? api.nodeOf(ref) : document;
    if (!root || !isRendered(root)) return null;
    const controls = [];
    const rows = [];
    const frames = [];
    const flatten = ({ node, role, name, states, value, children }, depth) => {
      const number = api.numberOf(node);
      const short = clip(name, MAX_TEXT);
      rows.push([number, depth, role, short, name.length - short.length, states,
        value && clip(value, 2 * MAX_TEXT + 1).toWellFormed(), children.length]);
      if (!children.length && FRAMES.has(node.localName)) {
        frames.push([number, Boolean(node.src) && !/^(about|javascript):/.test(node.src)]);
      }
      for (const child of children) flatten(child, depth + 1);
    };
    flatten(build(root, controls), 0);
    controls.forEach(api.watchRowOf);
    return { key: api.documentKey(), url: location.href, rows, frames };
  };

  // Part of a node's whole text, or of a field's value, and the whole's length in UTF-16 units.
  api.expand = (ref, offset, length) => {
    const node = api.nodeOf(ref);
    if (!node) return null;
    let text;
    if (node.nodeType === Node.TEXT_NODE) text = runFrom(node);
    else if (node === document) text = api.textOf(node);
    else if (node.matches("input, textarea")) text = api.valueOf(node) || api.nameOf(node);
    else text = api.textOf(node) || api.nameOf(node);
    // Both ends move forward out of a surrogate pair, so consecutive parts join up.
    const whole = (at) => (at > 0 && text.codePointAt(at - 1) > 0xffff ? at + 1 : at);
    return [text.slice(whole(offset), whole(offset + length)).toWellFormed(), text.length];
  };

  // Says whose document a field is in and, given a value, fills and masks the field. Keystrokes
  // would go to whichever frame has the focus by then; an editing command stays in this document.
  api.fillSecret = (ref, value) => {
    const el = api.elementOf(ref);
    if (!el || value === null) return el && origin;
    if (!el.matches("input:read-write, textarea:read-write")) {
      throw api.error("invalid_args", `${api.describe(el)} is not a text field that can be filled`);
    }
    el.focus();
    el.select();
    if (api.activeElement() !== el) throw api.error("failed", "the field did not take the focus");
    api.markSecret(el);
    // Dots on screen too, even once "show password" has been clicked.
    el.style.setProperty("-webkit-text-security", "disc", "important");
    if (!document.execCommand("insertText", false, value)) {
      throw api.error("failed", "the field did not take the text");
    }
    return origin;
  };

  // Whether `text` is on screen, or in a listed name or value, in any case.
  api.showsText = (text) => {
    const wanted = api.normalize(text).toLowerCase();
    const holds = (candidate) => candidate.toLowerCase().includes(wanted);
    return holds(api.textOf(document)) ||
      Boolean(search(build(document), (found) => holds(found.name) || holds(found.value)));
  };
}
