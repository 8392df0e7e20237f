// The elements that a schema names, as `_reader/matches.py` takes them.
{
  const [HIDDEN, STRUCK] = [2, 16];

  const { matches, querySelectorAll } = Element.prototype;
  const inOrder = (a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1);

  // Without scripts and styles. `_reader/selecting.py` does the same for stored HTML.
  function textOf(element) {
    if (!querySelectorAll.call(element, "script, style").length) return element.textContent;
    const parts = Array.from(element.childNodes, (node) =>
      node instanceof Element ? (matches.call(node, "script, style") ? "" : textOf(node)) :
      node instanceof Text ? node.data : "");
    return parts.join("");
  }

  function inside(root, css) {
    const found = Array.from(querySelectorAll.call(root, css));
    const isPage = root === document.documentElement;
    return found.length && !isPage ? found : api.flatElements(root).filter((each) => each !== root && matches.call(each, css));
  }

  function* following(element) {
    while ((element = element.nextElementSibling)) yield element;
  }

  function candidates(from, { combinator, css }) {
    if (combinator === " ") return inside(from, css);
    const near = { "": [from], ">": from.children, "+": [from.nextElementSibling], "~": following(from) };
    return Array.from(near[combinator]).filter((each) => each && matches.call(each, css));
  }

  function passes(element, { texts = [], has = [], unless = [] }) {
    const text = texts.length ? textOf(element).replace(/\s+/g, " ").toLowerCase() : "";
    const finds = (selector) => selector.paths.some((path) => follow(element, path).length);
    return texts.every((each) => text.includes(each)) && has.every(finds) && !unless.some(finds);
  }

  const follow = (root, path) => path.reduce(
    (so, step) => [...new Set(so.flatMap((each) => candidates(each, step)))].filter((each) => passes(each, step)),
    [root],
  );

  // The item itself counts only if nothing inside it does.
  function within(root, { css, paths }) {
    if (css) {
      api.checkSelector(css);
      const found = inside(root, css);
      return found.length || !matches.call(root, css) ? found : [root];
    }
    for (const step of paths.flat()) api.checkSelector(step.css);
    let found = paths.flatMap((path) => follow(root, path));
    if (!found.length) {
      const own = paths.filter(([first]) => first.combinator === " ");
      found = own.flatMap(([first, ...rest]) => follow(root, [{ ...first, combinator: "" }, ...rest]));
    }
    return [...new Set(found)].sort(inOrder);
  }

  function innerHtml(element) {
    let html = element.innerHTML;
    for (const field of querySelectorAll.call(element, "input[value]")) {
      if (!api.isSecret(field)) continue;
      const blank = field.cloneNode();
      blank.removeAttribute("value");
      html = html.replace(field.outerHTML, () => blank.outerHTML);
    }
    return html.toWellFormed();
  }

  function describe(element) {
    const attributes = {};
    for (const { name, value } of element.attributes) attributes[name.toWellFormed()] = value.toWellFormed();
    if (element instanceof HTMLInputElement) element.checked ? (attributes.checked = "") : delete attributes.checked;
    if (element.localName === "input" && api.isSecret(element)) delete attributes.value;
    let around = 0;
    for (let up = element.parentElement; up; up = up.parentElement) {
      const style = getComputedStyle(up);
      if (style.display === "none") around |= HIDDEN;
      if (style.textDecorationLine.includes("line-through")) around |= STRUCK;
    }
    const isTitle = element.localName === "title";
    const node = isTitle ? ["span", {}, 0, [element.textContent.toWellFormed()]] : api.renderedNode(element);
    return [element.localName.toWellFormed(), attributes, node ?? null, around];
  }

  api.readMatches = async (schemas, limit) => {
    await api.firstFrames();
    const root = document.documentElement;
    let isTooLarge = false;
    function read(scope, { selector, kind, label, fields = [] }) {
      const found = selector ? within(scope, selector) : [(label && scope === root && document.body) || scope];
      if ((isTooLarge ||= found.length > limit)) return [];
      return found.map((each) => kind === "item" ?
        ["", {}, null, 0, "", fields.map((field) => read(each, field))] :
        [...describe(each), kind === "html" ? innerHtml(each) : ""]);
    }
    const items = schemas.map((schema) => (root && schema ? read(root, schema) : []));
    if (isTooLarge) return null;
    const isShown = (frame) => frame.clientWidth > 1 && frame.clientHeight > 1 && frame.checkVisibility({ visibilityProperty: true });
    const frames = root ? inside(root, "iframe, frame").filter(isShown) : [];
    return { json: JSON.stringify({ head: api.headOf(), items }), frames: frames.map((each) => api.refOf(each)) };
  };
}
