// One frame's part of a snapshot. The engine joins the frames and writes the text.
{
  const { ELEMENT_NODE, TEXT_NODE } = Node;
  const MAX_TEXT = 4000;
  // Roles that only style or group: their content is listed in their place.
  const SEE_THROUGH = new Set(["", "deletion", "emphasis", "insertion", "mark", "rowgroup",
    "strong", "subscript", "superscript", "time"]);
  // Named after all they hold. Where that is more than text, the children say it once.
  const CELLS = new Set(["cell", "columnheader", "gridcell", "row", "rowheader"]);
  const KEPT_WHEN_EMPTY = new Set(["cell", "columnheader", "gridcell", "rowheader", "iframe",
    "image", "separator", "progressbar", "meter", "dialog", "alertdialog", "shape", "canvas"]);
  const LEAVES = new Set(["textbox", "searchbox", "image"]);
  const FRAMES = new Set(["iframe", "frame"]);
  const NO_STATES = [];
  const UNMARKED = [null, false];
  const SHAPES = new Set(["circle", "ellipse", "line", "path", "polygon", "polyline", "rect"]);
  // These listen on behalf of what they hold, even while they are empty.
  const HOLDERS = new Set(["application", "banner", "complementary", "contentinfo", "dialog", "feed",
    "form", "grid", "main", "menu", "menubar", "navigation", "radiogroup", "region", "table",
    "tablist", "tabpanel", "toolbar", "tree", "treegrid"]);
  const NOT_DRAWN = "defs, clipPath, mask, marker, pattern, symbol";
  const DRAG_CURSORS = /^(move|grab|all-scroll|.*-resize)$/;
  const INSIDE_TEXT = "a[href], button, input, select, textarea, [contenteditable], [role], [onclick], [tabindex]";
  // A smaller picture is an icon. One of more shapes is a chart or a map, not to be read from a list.
  const DRAWING_SIDE = 64;
  const DRAWING_SHAPES = 60;
  // Past these, a box that listens for presses does so on behalf of what it holds.
  const CARD_TARGETS = 6;
  const CARD_CHILDREN = 12;

  const item = (node, role, name, states = NO_STATES, value = "", children = []) =>
    ({ node, role, name, states, value, children });

  const trimLines = (text) => text.replace(/^\s*\n/, "").trimEnd();

  // Collects one element's children. Neighbouring inline texts join into one run.
  class Content {
    items = [];
    text = "";
    first = null;
    decorated = null;
    keepsLines = false;

    addText(node, style) {
      const { data } = node;
      if (!this.first && /\S/.test(data)) this.first = node;
      if (/\n|  |\t/.test(data) && (this.first || !data.endsWith("\n")) && api.keepsLines(style)) {
        this.keepsLines = true;
      }
      this.text += data;
    }

    // With no text node in its run, it goes by its element, if that holds no text.
    addGenerated(el, text, isFirst) {
      this.text += text;
      if (text && isFirst && !el.textContent.trim()) this.decorated ??= el;
    }

    endRun() {
      this.first ??= this.decorated;
      this.decorated = null;
      const text = this.first && (this.keepsLines ? trimLines(api.tidyLines(this.text)) : api.normalize(this.text));
      if (text) this.items.push(item(this.first, "text", text));
      this.text = "";
      this.first = null;
      this.keepsLines = false;
    }

    add(child) {
      this.endRun();
      this.items.push(child);
    }
  }

  const isRun = (child) => child.node.nodeType === TEXT_NODE;
  const isPlain = (child) =>
    child.role === "text" && !child.states.length && !child.children.length;

  // A label's text is already the name of its control.
  const namesAControl = (el) =>
    el.control && !api.isHidden(el.control) &&
    !el.control.matches("[aria-label], [aria-labelledby]");

  // `around` says what holds here: the `cursor`, the `control` that this is in, `drawing` (shapes
  // are listed), and `said` (the text is part of a name that is listed anyway).
  const collect = (el, style, content, around) => {
    const speaks = !around.said && style.visibility === "visible";
    const children = api.renderedChildren(el, style);
    // Asking of every element would slow a plain snapshot by a quarter.
    const generated = speaks && (around.hinted || (!children.length && !el.firstChild)) && api.generatedTexts(el);
    if (generated) content.addGenerated(el, generated[0], true);
    for (let at = 0; at < children.length; at++) {
      const child = children[at];
      const type = child.nodeType;
      if (type === ELEMENT_NODE) visit(child, content, around);
      else if (speaks && type === TEXT_NODE) content.addText(child, style);
    }
    if (generated) content.addGenerated(el, generated[1], !generated[0]);
  };

  const childrenOf = (el, style, around) => {
    const content = new Content();
    collect(el, style, content, around);
    content.endRun();
    return content.items;
  };

  const isTarget = (listed) =>
    api.CONTROLS.has(listed.role) || listed.states.some((state) => api.TARGET_STATES.has(state));
  const countTargets = ({ children }) =>
    children.reduce((count, child) => count + (isTarget(child) ? 1 : countTargets(child)), 0);
  const hasOwnText = ({ children }) =>
    children.some((child) => !isTarget(child) && (child.name || hasOwnText(child)));

  // A slider without the role: a strip that takes presses, and holds only its handles.
  const isTrack = (el, { children }) =>
    Boolean(api.listenerOf(el)) && children.length <= 2 && children.every((child) =>
      !child.name && !child.children.length && (child.states.includes("focusable") || child.states.includes("draggable")));

  // A listener or a tabindex marks a target, unless the element only holds other things.
  const isContainer = (el, listed) => {
    const targets = countTargets(listed);
    if (!targets) return listed.children.length > CARD_CHILDREN;
    if (isTrack(el, listed)) return false;
    return api.listenerOf(el) !== "click" || targets > CARD_TARGETS || !hasOwnText(listed) ||
      el.getBoundingClientRect().height > innerHeight / 2;
  };

  const isDrawing = (svg) => {
    const { width, height } = svg.getBoundingClientRect();
    if (width < DRAWING_SIDE || height < DRAWING_SIDE) return false;
    const shapes = svg.querySelectorAll([...SHAPES].join());
    if (shapes.length > DRAWING_SHAPES) return false;
    // A logo or an illustration is paths that take no input.
    return Boolean(api.listenerOf(svg)) || ![...shapes].some((shape) => shape.localName === "path");
  };

  // The role under which something drawn is listed, though it has none.
  const drawnRole = (el, around, isMarked) => {
    const tag = el.localName;
    if (tag === "canvas") return isMarked || Math.min(el.clientWidth, el.clientHeight) >= DRAWING_SIDE ? tag : "";
    if (tag === "svg") return around.drawing ? "image" : "";
    return SHAPES.has(tag) && (isMarked || around.drawing) && !el.closest(NOT_DRAWN) && api.isVisible(el) ? "shape" : "";
  };

  // What marks `el` as a target with no role of one, and whether that is certain.
  const markOf = (el, role, cursor, around, isOrdinary) => {
    if (isOrdinary && cursor === around.cursor && !api.listenerOf(el)) return UNMARKED;
    if (el.hasAttribute("onclick") || (cursor === "pointer" && around.cursor !== cursor)) return ["clickable", true];
    const isDragged = cursor !== around.cursor && DRAG_CURSORS.test(cursor);
    if (isDragged || el.getAttribute("draggable") === "true") return ["draggable", true];
    if (api.listenerOf(el) && !HOLDERS.has(role)) return ["clickable", false];
    const isStop = (!role || role === "image" || role === "listitem") && el.localName !== "pre" &&
      el.hasAttribute("tabindex") && el.tabIndex >= 0;
    return isStop ? ["focusable", false] : UNMARKED;
  };

  // Such as the cross that closes a tab.
  const isIconInControl = (el, around) =>
    api.listenerOf(el) === "click" && !el.textContent.trim() && around.control.textContent.trim();

  const visit = (el, content, around, forced = false) => {
    const style = api.styleOf(el);
    const { tag } = style;
    if (!forced && (api.isUnrendered(el, style) || tag === "area")) return;
    const isOrdinary = el !== around.focused && api.isOrdinary(el, tag);
    if (!forced && !isOrdinary && api.isAriaHidden(el)) return;
    if (around.drawn.has(el)) return;
    const visible = style.visibility === "visible";
    let role = !visible ? "" : isOrdinary ? api.nativeRole(el, tag) : api.roleOf(el);
    const inline = api.isInline(el, style);
    if (role === "code" && inline && content.first) role = "";

    const isControl = api.CONTROLS.has(role);
    const isPage = !isOrdinary && (el === document.body || el === document.documentElement);
    let mark = null;
    let isCertain = false;
    if (!isControl && visible && !isPage) {
      if (around.control) {
        if (isIconInControl(el, around)) [mark, isCertain] = ["clickable", true];
      } else {
        const { cursor } = style.computed;
        const said = tag === "label" && namesAControl(el);
        const found = said ? UNMARKED : markOf(el, role, cursor, around, isOrdinary);
        if (found !== UNMARKED) [mark, isCertain] = found;
        if (said || cursor !== around.cursor) around = { ...around, cursor, said: said || around.said };
        if (tag === "svg" && isDrawing(el)) around = { ...around, drawing: true };
        if (!isOrdinary) role ||= drawnRole(el, around, Boolean(mark));
      }
    }
    const scrolls = visible && !inline && !(role === "textbox" && api.faceOf(el)) && api.scrolls(el, undefined, style.computed);
    const isOwnLine = mark || scrolls || forced || (visible && !isOrdinary && standsOut(el, around)) ||
      (tag === "text" && around.drawing) || (tag === "pre" && !around.said && isOnlyText(el));

    if (SEE_THROUGH.has(role) && !isOwnLine) {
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
    const listed = (isOrdinary && textOnly(el, style, role)) ||
      describe(el, style, role, isControl ? { ...around, control: el } : around, isOrdinary);
    const isWrapper = listed.children.length === 1 && isTarget(listed.children[0]) &&
      (!listed.name || listed.name === listed.children[0].name);
    const wasMarked = Boolean(mark);
    if (mark && ((isWrapper && mark !== "draggable" && !isTrack(el, listed)) || (!isCertain && isContainer(el, listed)))) mark = null;
    if (mark && !(isCertain && (listed.name || listed.children.length)) && !api.isVisible(el)) mark = null;
    if (mark === "focusable" && scrolls) mark = null;
    if (mark) listed.states.push(mark);
    if (scrolls) listed.states.push("scrollable");
    if (isControl || mark) around.controls.push(el);
    // A component with the role of a button often holds the real one.
    if (isControl && isWrapper && listed.children[0].role === role) {
      const [inner] = listed.children;
      listed.states = [...new Set([...listed.states, ...inner.states])];
      listed.value ||= inner.value;
      listed.children = inner.children;
    }
    // The picture in a nameless target is all that the target is.
    if (mark) listed.children = listed.children.filter((child) => !isBarePicture(child) || listed.children.length > 1);

    const isEmpty = !listed.name && !listed.children.length && !listed.value;
    if (!role && isWrapper && !mark && !scrolls && !forced) {
      const [inner] = listed.children;
      content.add({ ...inner, states: [...new Set([...listed.states, ...inner.states])] });
    } else if (wasMarked && !role && !listed.name && !listed.states.length && !forced) {
      for (const child of listed.children) content.add(child);
    } else if (!isEmpty || isControl || mark || forced || KEPT_WHEN_EMPTY.has(role)) {
      content.add(listed);
    } else if (!inline) {
      content.endRun();
    }
  };

  const isBarePicture = (listed) =>
    listed.role === "image" && !listed.name && !listed.states.length && !listed.children.length;

  const isOnlyText = (el) => !el.querySelector(INSIDE_TEXT) && !el.isContentEditable;

  const areasOf = (img, around) => {
    const maps = [...img.getRootNode().querySelectorAll("map")];
    const map = maps.find((each) => img.useMap === `#${each.name || each.id}`);
    return [...map?.areas ?? []].filter((area) => api.imageOf(area) === img).map((area) => {
      const role = api.roleOf(area) || "button";
      return item(area, role, api.naming(area, role).name, api.statesOf(area, role, around.focused));
    });
  };

  const standsOut = (el, around) =>
    !around.said && (el.hasAttribute("aria-label") || (el === around.focused && el !== document.body));

  const ordinaryStates = (el, role) => (api.CONTROLS.has(role) && api.isDisabled(el) ? ["disabled"] : []);

  // What `describe` would come to for a link or a heading with only text in it.
  const textOnly = (el, style, role) => {
    const name = (role === "link" || role === "heading") && api.nameFromText(el, style);
    return name && item(el, role, name, ordinaryStates(el, role));
  };

  const describe = (el, style, role, around, isOrdinary) => {
    const { tag } = style;
    let name = "";
    let fromContent = false;
    if (api.CONTROLS.has(role) || (api.isNamedFromContent(role) && !CELLS.has(role)) ||
        (!isOrdinary && mayBeLabelled(el, role))) {
      ({ name, fromContent } = api.naming(el, role, style));
    }
    const said = fromContent ? role !== "treeitem" : around.said && !("labels" in el);
    const isLeaf = (LEAVES.has(role) && !around.drawing) || tag === "option"
      || (fromContent && !el.firstElementChild && !el.shadowRoot && tag !== "slot");
    let children = [];
    if (tag === "pre" && !said && isOnlyText(el)) {
      const text = trimLines(api.linesOf(el));
      if (text) children = [item(el.firstChild, "text", text)];
    } else if (tag === "img" && el.useMap) {
      children = areasOf(el, around);
    } else if (!isLeaf) {
      children = childrenOf(el, style, said === around.said ? around : { ...around, said });
    }
    // What an editor has drawn is the value of its field.
    if (role === "textbox" && api.isDrawnEditor(el)) api.drawnBy(el).elements.forEach((line) => around.drawn.add(line));
    if (role === "treeitem" && fromContent) children = children.filter((child) => !isPlain(child));
    if (fromContent) children = children.filter((child) => child.role !== "image" || isTarget(child));
    if (children.length === 1 && isPlain(children[0]) && (!name || name === children[0].name) &&
        !api.CONTROLS.has(role)) {
      name = children.pop().name;
    } else if (name && children.length && isPlain(children[0]) && children[0].name === name) {
      children.shift();
    }
    const generated = children.findIndex((child) => child.node === el);
    if (generated >= 0) name ||= children[generated].name;
    if (generated >= 0) children.splice(generated, 1);
    const shown = role || (children.length ? "generic" : "text");
    if (isOrdinary) return item(el, shown, name, ordinaryStates(el, role), "", children);
    const states = api.statesOf(el, role, around.focused);
    return item(el, shown, name, states, api.valueOf(el, role), children);
  };

  // Most elements have no name, and finding that out the long way is most of a walk's time.
  const NAMED_BY_HOST = new Set(["fieldset", "img", "meter", "optgroup", "output", "progress",
    "svg", "table"]);
  const mayBeLabelled = (el, role) =>
    NAMED_BY_HOST.has(el.localName) ||
    el.hasAttribute("aria-label") || el.hasAttribute("aria-labelledby") ||
    (el.hasAttribute("title") && !CELLS.has(role));

  const build = (root, controls = [], hinted = false) => {
    const around = {
      controls, hinted, drawn: new Set(), focused: api.activeElement(), cursor: "auto", control: null,
      drawing: false, said: false,
    };
    const content = new Content();
    if (root.nodeType === TEXT_NODE) {
      return isRendered(root) ? item(root, "text", runFrom(root)) : item(root, "text", "", ["hidden"]);
    }
    if (root !== document) {
      const parent = api.flatParent(root);
      if (parent) around.cursor = getComputedStyle(parent).cursor;
      if (!isRendered(root) || (getComputedStyle(root).visibility !== "visible" && !api.textOf(root))) {
        return item(root, api.roleOf(root) || "generic", "", ["hidden"]);
      }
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
    if (node.localName === "area") return !api.isHidden(node);
    for (let el = node; el; el = api.flatParent(el)) {
      if (el.nodeType === ELEMENT_NODE && api.isUnrendered(el, api.styleOf(el))) return false;
    }
    return true;
  };

  const clip = (text, limit) =>
    text.length <= limit ? text : text.slice(0, limit + (text.codePointAt(limit - 1) > 0xffff));

  // Runs `work` while the engine writes the text. It is still this task, so the page is as it was.
  const TURNS_TO_ANSWER = 8;
  const afterTheAnswer = async (work) => {
    for (let turn = 0; turn < TURNS_TO_ANSWER; turn++) await null;
    work();
  };

  // The tree under `ref`, or the document's; null if the ref is stale. Each row is
  // [number, depth, role, name, children, more]. `more` is 0, or [name's cut, states, value]. A value
  // is kept longer than the engine will show it, so that the engine can tell when it cuts. Each of
  // `hints` is [number, hint, place].
  api.walk = (ref, hinted = false) => {
    api.retireReusedRows();
    const root = ref ? api.nodeOf(ref) : document;
    if (!root) return null;
    const controls = [];
    const rows = [];
    const frames = [];
    const hints = [];
    const classCounts = new Map();
    const flatten = (listed, depth) => {
      const { node, role, name, states, value, children } = listed;
      const number = api.numberOf(node);
      if (hinted && node.nodeType === ELEMENT_NODE) {
        const [hint, place] = api.hintFor(listed, classCounts);
        if (hint || place) hints.push([number, hint, place]);
      }
      const short = clip(name, MAX_TEXT);
      const more = short !== name || states.length || value
        ? [name.length - short.length, states, value && clip(value, 2 * MAX_TEXT + 1).toWellFormed()] : 0;
      rows.push([number, depth, role, short, children.length, more]);
      if (!children.length && FRAMES.has(node.localName)) {
        frames.push([number, Boolean(node.src) && !/^(about|javascript):/.test(node.src)]);
      }
      for (let at = 0; at < children.length; at++) flatten(children[at], depth + 1);
    };
    flatten(build(root, controls, hinted), 0);
    afterTheAnswer(() => controls.forEach(api.watchRowOf));
    return { key: api.documentKey(), url: location.href, rows, frames, hints };
  };

  // Part of a node's whole text, or of a field's value, and the whole's length in UTF-16 units.
  api.expand = (ref, offset, length) => {
    const node = api.nodeOf(ref);
    if (!node) return null;
    let text;
    if (node.nodeType === TEXT_NODE) text = runFrom(node);
    else if (node === document) text = node.documentElement ? api.linesOf(node.documentElement) : "";
    else if (node.matches("input, textarea") || api.isDrawnEditor(node)) text = api.valueOf(node) || api.nameOf(node);
    else text = api.linesOf(node) || api.nameOf(node);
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
    if (!document.execCommand("insertText", false, value) || (el.isConnected && !el.value)) {
      throw api.error("failed", "the field did not take the text");
    }
    return origin;
  };

  // Whether `text` is on screen, or in a listed name or value, in any case.
  api.showsText = (text) => {
    const wanted = api.normalize(text).toLowerCase();
    const holds = (candidate) => api.normalize(candidate).toLowerCase().includes(wanted);
    return holds(api.textOf(document)) ||
      Boolean(search(build(document), (found) => holds(found.name) || holds(found.value)));
  };
}
