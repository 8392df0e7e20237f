// The elements that a schema names, as `_reader/matches.py` takes them.
{
  const [HIDDEN, STRUCK] = [2, 16];

  // The item itself counts only if nothing inside it does.
  function within(root, selector) {
    if (!selector) return [root];
    const found = Array.from(Element.prototype.querySelectorAll.call(root, selector));
    if (!found.length) found.push(...api.flatElements(root).filter((each) => each.matches(selector)));
    return found.length || !root.matches(selector) ? found : [root];
  }

  function describe(element) {
    const attributes = {};
    for (const { name, value } of element.attributes) attributes[name.toWellFormed()] = value.toWellFormed();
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

  api.readMatches = async (item, selectors, limit) => {
    await api.firstFrames();
    for (const selector of [item, ...selectors]) if (selector) api.checkSelector(selector);
    const root = document.documentElement;
    const items = !root ? [] : item ? api.flatElements().filter((each) => each.matches(item)) : [root];
    if (items.length > limit) return null;
    const found = items.map((each) => selectors.map((selector) => within(each, selector).map(describe)));
    return JSON.stringify({ head: api.headOf(), items: found });
  };
}
