// The rendered document for the reader, as `_reader/tree/nodes.py` describes it: each element is
// [tag, attributes, look, children], with shadow trees and slots in the order shown. Hidden parts
// are sent too, since the reader opens those that a control reveals. JSON, because an HTML parser
// would rearrange nestings that scripts are free to build.
{
  const words = (list) => new Set(list.split(" "));
  const UNREAD = words(
    "script style noscript template head link meta title canvas video audio object embed datalist " +
      "rp noembed noframes base path",
  );
  const NATIVE_BLOCKS = words(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset " +
      "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu " +
      "nav ol p pre search section summary table tbody td tfoot th thead tr ul",
  );
  const CELLS = words("td th li");
  const UNSENT = words("style value checked selected srcdoc d");
  const [
    BLOCK, HIDDEN, INVISIBLE, BOXED, STRUCK, RAISED, LOWERED, KEEPS_LINES, FIXED, CLIPPED,
    UNSELECTABLE, RESIZED, MONOSPACE, CLICKABLE,
  ] = Array.from({ length: 14 }, (_, bit) => 1 << bit);
  const MAX_DEPTH = 200;
  const MAX_ATTRIBUTE = 20000;
  const LIST_TYPES = {
    "lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A",
    "lower-roman": "i", "upper-roman": "I",
  };
  const NOTHING_LEFT = /^(rect\(([01]px,? ?){4}\)|inset\((50|100)%\))/;
  // What a style sheet may add to a number, and change its meaning.
  const NUMBER_SIGN = /^"(\s?[\p{Sc}%.,+−-]\s?|\s?[A-Z]{3}\s?)"/u;

  // A form's fields hide the form's own methods of the same name.
  const { getAttribute, getAttributeNames, matches } = Element.prototype;

  function lookOf(element, name, style, parent, isBodyHidden) {
    const { display, position } = style;
    const isNativeBlock = NATIVE_BLOCKS.has(name);
    let look = isNativeBlock ? BLOCK : 0;
    if ((display === "none" && name !== "body") || style.contentVisibility === "hidden") look |= HIDDEN;
    if (display !== "none" && display !== "contents") {
      const isInline = /^(inline|ruby|math)/.test(display);
      // These are blocks to CSS, but stand in a line for those who look.
      const inLine = !isInline && !isNativeBlock && position !== "fixed" &&
        (position === "absolute" || style.float !== "none" || parent.isRow);
      look &= ~BLOCK;
      look |= inLine || display.startsWith("inline-") ? BOXED : isInline ? 0 : BLOCK;
      // A heading, a paragraph or an item is one however it is laid out.
      if (isNativeBlock && name !== "div") look = (look & ~BOXED) | BLOCK;
    }
    if (!isBodyHidden && style.visibility !== "visible") look |= INVISIBLE;
    if (style.textDecorationLine.includes("line-through")) look |= STRUCK;
    if (style.whiteSpaceCollapse !== "collapse") {
      look |= KEEPS_LINES;
      if (/mono|courier|consol/i.test(style.fontFamily)) look |= MONOSPACE;
      if (style.userSelect === "none") look |= UNSELECTABLE;
    }
    if (position === "fixed" || position === "sticky") look |= FIXED;
    if (position === "absolute" && (NOTHING_LEFT.test(style.clip) || NOTHING_LEFT.test(style.clipPath))) {
      look |= CLIPPED;
    }
    if (name === "sup") return look | RAISED;
    if (name === "sub") return look | LOWERED;
    if (look & (BLOCK | HIDDEN)) return look;
    const align = style.verticalAlign;
    return look | (align === "super" ? RAISED : align === "sub" ? LOWERED : 0);
  }

  // Sizes and offsets are slow to ask for, and only matter where two numbers could run together.
  function lookOfNumber(style, parent) {
    const size = parseFloat(style.fontSize) / parseFloat(parent.style.fontSize);
    if (size < 0.9) {
      const align = style.verticalAlign;
      const lift = parseFloat(align) || (style.position === "relative" && -parseFloat(style.top));
      if (lift > 1 || align.endsWith("top")) return RAISED;
      if (lift < -1) return LOWERED;
    }
    const isSpaced = parseFloat(style.marginLeft) + parseFloat(style.paddingLeft) > 1 ||
      parseFloat(style.marginRight) + parseFloat(style.paddingRight) > 1;
    return isSpaced || Math.abs(size - 1) > 0.1 ? RESIZED : 0;
  }

  function addSigns(element, children) {
    const sign = (pseudo) => NUMBER_SIGN.exec(getComputedStyle(element, pseudo).content)?.[1];
    const [before, after] = [sign("::before"), sign("::after")];
    if (before) children.unshift(before);
    if (after) children.push(after);
  }

  function attributesOf(element, name, style) {
    const attributes = {};
    for (const key of getAttributeNames.call(element)) {
      if (UNSENT.has(key)) continue;
      const value = getAttribute.call(element, key) ?? "";
      if (value.length < MAX_ATTRIBUTE) attributes[key.toWellFormed()] = value.toWellFormed();
    }
    if (name === "a") {
      attributes.href = api.linkTarget(element);
    } else if (name === "input" || name === "textarea") {
      const value = String(element.value ?? "").toWellFormed();
      attributes.value = value && api.isSecret(element) ? "(hidden)" : value;
      if (element.checked) attributes.checked = "";
    } else if (name === "option") {
      if (element.selected) attributes.selected = "";
    } else if (name === "li") {
      attributes.value = getAttribute.call(element, "value")?.toWellFormed() ?? null;
    } else if (name === "ol" && Object.hasOwn(LIST_TYPES, style.listStyleType)) {
      attributes.type = LIST_TYPES[style.listStyleType];
    } else if (name === "img" && element.naturalWidth === 1 && element.naturalHeight === 1) {
      attributes.width = "1";
    }
    return attributes;
  }

  function flatten(roots, exclude, menus, withRefs) {
    let showsText = false;
    const frames = [];
    // Some sites hide the whole body until a script that may never come shows it.
    const isBodyHidden = !!document.body && getComputedStyle(document.body).visibility !== "visible";

    // Adds the element to `siblings`. Past the deepest level, what it holds follows it there.
    function visit(element, parent, depth, siblings) {
      const name = element.localName;
      if (UNREAD.has(name) && !(name === "script" && element.type?.startsWith?.("math/tex"))) return;
      if (exclude && matches.call(element, exclude)) return;
      if (menus && matches.call(element, menus)) return;
      const style = getComputedStyle(element);
      const look = lookOf(element, name, style, parent, isBodyHidden);
      const node = [name.toWellFormed(), attributesOf(element, name, style), look, []];
      siblings.push(node);
      const [, attributes, , children] = node;
      const isShown = parent.isShown && !(look & HIDDEN);
      if (withRefs && (attributes.href || /^(h\d|li|section)$/.test(name))) {
        attributes[" ref"] = api.refOf(element);
      }
      if (name === "iframe" || name === "frame") {
        if (isShown && !(look & INVISIBLE) && element.clientWidth > 1 && element.clientHeight > 1) {
          attributes[" frame"] = String(frames.push(element) - 1);
        }
        return;
      }
      if (name === "textarea") return void children.push(attributes.value);
      // The way to a hidden element may be a click on the one before it.
      const before = siblings.at(-2)?.push ? siblings.at(-2) : siblings.at(-3);
      if (look & HIDDEN && parent.isShown && before?.push && element.previousElementSibling) {
        if (getComputedStyle(element.previousElementSibling).cursor === "pointer") before[2] |= CLICKABLE;
      }
      const isDeep = depth >= MAX_DEPTH;
      if (isDeep && look & HIDDEN) return;
      const isFlex = style.display.endsWith("flex");
      const isRow = isFlex && !(look & KEEPS_LINES && style.flexDirection.startsWith("column"));
      const own = { style, isShown, isRow };
      for (const child of api.flatChildren(element)) {
        const type = child.nodeType;
        if (type === Node.ELEMENT_NODE) {
          visit(child, own, depth + 1, isDeep ? siblings : children);
        } else if (type === Node.TEXT_NODE || type === Node.CDATA_SECTION_NODE) {
          showsText ||= isShown && /\S/.test(child.data);
          (isDeep && siblings.at(-1) !== node ? siblings : children).push(child.data.toWellFormed());
        }
      }
      const [only] = children;
      const mayBeNumber = isShown && !(look & KEEPS_LINES) && children.length === 1 &&
        !only.push && only.length < 16 && /^\s*\p{Sc}?[\d.,]+\s*$/u.test(only);
      if (mayBeNumber && !CELLS.has(name)) {
        if (!(look & (BLOCK | RAISED | LOWERED))) node[2] |= lookOfNumber(style, parent);
        addSigns(element, children);
      }
    }

    const wrappers = roots.map((root) => {
      const top = { style: getComputedStyle(root), isShown: true, isRow: false };
      const children = [];
      visit(root, top, 0, children);
      return ["div", {}, BLOCK, children];
    });
    return { root: ["div", {}, BLOCK, wrappers], frames, showsText };
  }

  const all = (selector) => Array.from(Document.prototype.querySelectorAll.call(document, selector));
  const text = (value) => String(value ?? "").toWellFormed();

  function headOf() {
    const metas = all("meta[content]").flatMap((meta) => {
      const names = ["property", "name", "itemprop", "http-equiv"].map((key) => meta.getAttribute(key));
      const content = text(meta.getAttribute("content"));
      return [...new Set(names.filter(Boolean))].map((name) => [text(name).toLowerCase(), content]);
    });
    return {
      url: location.href,
      base: document.baseURI,
      title: text(document.title),
      language: text(document.documentElement?.getAttribute("lang")),
      metas,
      links: all("link[rel][href]").map((link) => [text(link.rel).toLowerCase(), api.linkTarget(link)]),
      json_ld: all('script[type="application/ld+json" i]').map((script) => text(script.textContent)),
    };
  }

  api.headOf = headOf;
  api.renderedNode = (element) => flatten([element], null, null, false).root[3][0][3][0];

  // Each of the `frames` has its number in the tree, and the engine reads it in its own world.
  api.readRendered = async (selector, exclude, menus, withRefs) => {
    await api.firstFrames();
    if (exclude) api.checkSelector(exclude);
    const top = document.body ?? document.documentElement;
    const roots = selector ? api.outermostMatches(selector) : top ? [top] : [];
    let flat = flatten(roots, exclude, menus, withRefs);
    if (menus && !flat.showsText) flat = flatten(roots, exclude, null, withRefs);
    const { root, frames } = flat;
    const offers = selector ? [] : all("body noscript").map((each) => text(each.textContent));
    const noscript = offers.reduce((longest, each) => (each.length > longest.length ? each : longest), "");
    return {
      json: JSON.stringify({ head: headOf(), root, noscript }),
      frames: frames.map((frame) => [api.refOf(frame), frame.src]),
      matches: roots.length,
      url: document.URL,
    };
  };
}
