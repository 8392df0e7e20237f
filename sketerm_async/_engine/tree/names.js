// Accessible names (W3C accname 1.2, with HTML-AAM) and rendered text.
{
  const FROM_CONTENT = new Set(`button cell checkbox columnheader gridcell heading link menuitem
    menuitemcheckbox menuitemradio option radio row rowheader switch tab term tooltip treeitem
    doc-backlink doc-biblioref doc-glossref doc-noteref doc-subtitle`.split(/\s+/));
  // A tree item or a menu item is not named after the submenu that it holds.
  const NOT_IN_A_NAME = new Set(["menu", "menubar", "tree", "treegrid"]);
  const EMBEDDED = new Set(
    ["textbox", "searchbox", "combobox", "listbox", "slider", "spinbutton", "progressbar", "meter"],
  );
  const CAPTIONS = new Map([["fieldset", "legend"], ["table", "caption"], ["svg", "title"]]);
  const BUTTON_DEFAULTS = new Map([["submit", "Submit"], ["reset", "Reset"], ["button", ""]]);
  const UNTIDY = /[^\x20-\x7e]|^ | $|  /;

  api.normalize = (text) =>
    UNTIDY.test(text)
      ? text.replace(/[\u00ad\u200b]/g, "").replace(/[\s\0-\x1f\x7f-\x9f]+/g, " ").trim()
        .toWellFormed()
      : text;

  api.isNamedFromContent = (role) => FROM_CONTENT.has(role);

  api.isInline = (el, style) =>
    (style.display === "inline" || style.display === "contents" || style.display === "ruby") &&
    style.tag !== "br";

  // The elements that the document's style sheets may give generated content. Null if the sheets
  // cannot be read, or would take longer to read than the elements would to ask.
  const findDecorated = () => {
    let affordable = document.getElementsByTagName("*").length;
    const selectors = [":not(*)"];
    const read = (rules, nested) => (affordable -= rules.length) >= 0 && [...rules].every((rule) => {
      if (rule.style?.content) {
        if (nested || !rule.selectorText) return false;
        selectors.push(rule.selectorText.replace(/::(before|after)/g, ":is(*)"));
      }
      const inner = rule.styleSheet?.cssRules ?? rule.cssRules ?? [];
      return read(inner, nested || "selectorText" in rule || rule instanceof CSSScopeRule);
    });
    try {
      const sheets = [...document.styleSheets, ...document.adoptedStyleSheets];
      const isKnown = sheets.every((sheet) => read(sheet.cssRules, false));
      return isKnown ? new Set(document.querySelectorAll(selectors.join())) : null;
    } catch {
      return null;
    }
  };

  // Asking for a pseudo-element's style computes it afresh, which is a quarter of a long walk.
  const ASKED_BEFORE_INDEXING = 100;
  let asked = 0;
  let decorated = null;
  const mayBeDecorated = (el) => {
    if (asked++ === 0) queueMicrotask(() => ([asked, decorated] = [0, null]));
    if (asked === ASKED_BEFORE_INDEXING) decorated = findDecorated();
    return !decorated || decorated.has(el) || el.shadowRoot || el.assignedSlot ||
      el.getRootNode() !== document;
  };

  // The text of ::before or ::after. What follows a slash is its spoken alternative.
  const generated = (el, pseudo) => {
    const style = getComputedStyle(el, pseudo);
    const content = style.content;
    if (!content.includes('"') || style.display === "none") return "";
    // As where a hidden bold copy keeps a tab's width steady.
    if (style.visibility !== "visible" && getComputedStyle(el).visibility === "visible") return "";
    let text = "";
    for (const [token, quoted] of content.matchAll(/url\("(?:[^"\\]|\\.)*"\)|"((?:[^"\\]|\\.)*)"|\//g)) {
      if (token === "/") text = "";
      else if (quoted) text += quoted.replace(/\\[0-9a-f]{1,6} ?/g, " ").replace(/\\(.)/g, "$1");
    }
    // Icon fonts draw private-use characters, which say nothing and spoil exact matches.
    text = text.replace(/\p{Co}/gu, "");
    return style.display === "inline" ? text : ` ${text} `;
  };

  // Both of an element's texts, where they say something: a line's number or a sign, not a bullet.
  api.generatedTexts = (el) => mayBeDecorated(el) &&
    ["::before", "::after"].map((pseudo) => generated(el, pseudo))
      .map((text) => (/[\p{L}\p{N}+\-\u2212%]/u.test(text) ? text : ""));

  api.pseudoTexts = (el) => ["::before", "::after"].map((pseudo) => (mayBeDecorated(el) ? generated(el, pseudo) : ""));

  const referenced = (el, attribute = "aria-labelledby") => {
    if (!el.hasAttribute(attribute)) return [];
    const root = el.getRootNode();
    const ids = el.getAttribute(attribute).split(/\s+/).filter(Boolean);
    if (!ids.length && attribute === "aria-labelledby") return el.ariaLabelledByElements ?? [];
    return ids.map((id) => root.getElementById?.(id)).filter(Boolean);
  };

  // `el.labels` searches the whole document for each field; one index serves a whole task.
  let labelIndex = null;
  const labelsFor = (el) => {
    if (!("labels" in el)) return [];
    if (!labelIndex) {
      labelIndex = new Map();
      queueMicrotask(() => (labelIndex = null));
    }
    const root = el.getRootNode();
    if (!labelIndex.has(root)) {
      labelIndex.set(root, Map.groupBy(root.querySelectorAll("label"), (label) => label.control));
    }
    return labelIndex.get(root).get(el) ?? [];
  };

  // `walk` holds what one computation shares: `seen` stops cycles, `hidden` lets a hidden label
  // speak, and `referenced` keeps aria-labelledby from being followed twice.
  const fromOthers = (others, walk, isReference) =>
    !others.length ? "" : others.map((other) => {
      const inner = { seen: walk.seen, referenced: isReference, hidden: api.isHidden(other) };
      if (isReference) inner.seen = new Set(other === walk.root ? [] : [walk.root]);
      return alternative(other, inner, other === walk.root);
    }).join(" ");

  let withoutValues = false;

  const fromContent = (el, walk, style = api.styleOf(el)) => {
    if (withoutValues && el.isContentEditable) return "";
    const isDecorated = mayBeDecorated(el);
    let text = isDecorated ? generated(el, "::before") : "";
    const visible = walk.hidden || style.visibility === "visible";
    for (const child of api.renderedChildren(el, style)) {
      if (child.nodeType === Node.TEXT_NODE) {
        if (visible) text += child.data;
      } else if (child.nodeType === Node.ELEMENT_NODE) {
        text += fromChild(child, walk);
      }
    }
    return isDecorated ? text + generated(el, "::after") : text;
  };

  const fromChild = (el, walk) => {
    const style = api.styleOf(el);
    if (el.localName === "script" || el.localName === "style") return "";
    if (!walk.hidden && (api.isUnrendered(el, style) || api.isAriaHidden(el))) return "";
    const role = api.roleOf(el);
    if (NOT_IN_A_NAME.has(role) || (role === "group" && walk.role === "treeitem")) return "";
    const shown = walk.hidden || style.visibility === "visible";
    const text = shown ? alternative(el, walk, false, role) : fromContent(el, walk, style);
    const replaced = role === "image" || el.hasAttribute("aria-label");
    return api.isInline(el, style) && !replaced ? text : ` ${text} `;
  };

  const embeddedValue = (el, role, walk) => {
    if (withoutValues || api.isSecret(el)) return "";
    if (el.localName === "select") return Array.from(el.selectedOptions, (o) => o.label).join(" ");
    if (role === "listbox") {
      return Array.from(el.querySelectorAll("[aria-selected=true]"), api.textOf).join(" ");
    }
    if (role === "combobox" && el.localName !== "input") return fromContent(el, walk);
    return api.valueOf(el, role);
  };

  const fromHost = (el, walk) => {
    const tag = el.localName;
    const labelled = fromOthers(labelsFor(el), walk, false);
    if (labelled.trim()) return labelled;
    if (tag === "input") {
      if (BUTTON_DEFAULTS.has(el.type)) {
        return el.getAttribute("value") ?? BUTTON_DEFAULTS.get(el.type);
      }
      if (el.type === "image") return el.alt || el.getAttribute("value") || el.title || "Submit";
      if (el.type === "file") return el.title || (el.multiple ? "Choose Files" : "Choose File");
    }
    if (tag === "img" || tag === "area") return el.getAttribute("alt") ?? "";
    if (tag === "optgroup" || tag === "option") return el.label ?? "";
    const caption = CAPTIONS.has(tag) && el.querySelector(`:scope > ${CAPTIONS.get(tag)}`);
    if (!caption) return "";
    return tag === "svg" ? caption.textContent : fromContent(caption, walk);
  };

  const alternative = (el, walk, isRoot, role = api.roleOf(el)) => {
    if (walk.seen.has(el)) return "";
    walk.seen.add(el);
    let text = walk.referenced ? "" : fromOthers(referenced(el), walk, true);
    if (text.trim()) return text;
    if (!isRoot && (EMBEDDED.has(role) || api.isSecret(el))) return embeddedValue(el, role, walk);
    text = el.getAttribute("aria-label") ?? "";
    if (text.trim()) return text;
    text = el.localName === "img" && !role ? "" : fromHost(el, walk);
    if (text.trim()) return text;
    if (!isRoot || walk.referenced || FROM_CONTENT.has(role)) {
      text = fromContent(el, walk, isRoot ? walk.style : undefined);
      if (text.trim()) {
        if (isRoot) walk.fromContent = true;
        return text;
      }
    }
    if (!isRoot && !role && !walk.referenced) return text;
    return el.getAttribute("title") || el.getAttribute("placeholder") ||
      el.getAttribute("aria-placeholder") || text;
  };

  const start = (root, role, style) =>
    ({ root, role, style, seen: new Set(), hidden: false, referenced: false, fromContent: false });

  // The name, and whether it only repeats the element's content.
  api.naming = (el, role, style) => {
    const walk = start(el, role, style);
    const name = api.normalize(alternative(el, walk, true, role));
    return { name, fromContent: walk.fromContent };
  };

  // The name of an ordinary element that holds nothing but text, or else "".
  api.nameFromText = (el, style) =>
    style.visibility !== "visible" || style.skipsContent || el.firstElementChild || el.shadowRoot ||
      mayBeDecorated(el) ? "" : api.normalize(el.textContent);

  api.nameOf = (el) => api.naming(el, api.roleOf(el)).name;

  api.nameWithoutValues = (el) => {
    withoutValues = true;
    try {
      return api.nameOf(el);
    } finally {
      withoutValues = false;
    }
  };

  // The text of the elements whose ids an attribute lists.
  api.referencedText = (el, attribute) => api.normalize(fromOthers(referenced(el, attribute), start(el, ""), true));

  api.descriptionOf = (el) => {
    const stated = api.referencedText(el, "aria-describedby") || api.normalize(el.getAttribute("aria-description") ?? "");
    const title = api.normalize(el.getAttribute("title") ?? "");
    return stated || (title === api.nameOf(el) ? "" : title);
  };

  api.labelsOf = (el) => {
    const walk = start(el, "");
    walk.seen.add(el);
    return [
      fromOthers(referenced(el), walk, true),
      el.getAttribute("aria-label") ?? "",
      ...labelsFor(el).map((label) => fromOthers([label], walk, false)),
    ].map(api.normalize).filter(Boolean);
  };

  const rendered = (el, style) => {
    let text = "";
    const visible = style.visibility === "visible";
    for (const child of api.renderedChildren(el, style)) {
      if (child.nodeType === Node.TEXT_NODE) {
        if (visible) text += child.data;
      } else if (child.nodeType === Node.ELEMENT_NODE) {
        const inner = api.styleOf(child);
        if (api.isUnrendered(child, inner)) continue;
        text += api.isInline(child, inner) ? rendered(child, inner) : ` ${rendered(child, inner)} `;
      }
    }
    return text;
  };

  // With its own white space, and in its own case.
  api.writtenText = (el) => (el.checkVisibility() ? rendered(el, api.styleOf(el)) : el.textContent).trim().toWellFormed();

  api.textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return api.normalize(node.data);
    const el = node === document ? document.documentElement : node;
    return el ? api.normalize(rendered(el, api.styleOf(el))) : "";
  };

  api.describe = (el) => {
    const role = api.roleOf(el);
    const name = api.nameOf(el) || (api.isSecret(el) ? "" : api.textOf(el));
    const shown = name.length > 80 ? `${name.slice(0, 80).toWellFormed()}...` : name;
    return shown ? `${role || el.localName} "${shown}"` : role || el.localName;
  };
}
