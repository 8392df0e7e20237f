// The tree behind an aria snapshot, which is the form in which Playwright's tests describe a page.
//
// Unlike the tree of tree.js it keeps every element with a role, and has no ids.
{
  const SPELLINGS = new Map([["image", "img"], ["colorpicker", "textbox"]]);
  const STATES = ["checked", "mixed", "disabled", "expanded", "pressed", "selected"];
  const LEVELLED = /^(heading|listitem|row|treeitem)$/;
  const MAX_DEPTH = 90;
  const VALUELESS = /^(checkbox|radio|file|button|submit|reset|image)$/;

  const roleOf = (el) => {
    if (el.matches("form:not([role], [aria-label], [aria-labelledby])")) return "";
    const role = api.roleOf(el) || (el.matches("aside:not([role])") ? "complementary" : "");
    return (/^(doc|graphics)-/.test(role) ? api.nativeRole(el, el.localName) : role) || (el.localName === "svg" ? "image" : "");
  };

  const nameOf = (el, role) =>
    role === "term" ? "" : api.nameOf(el) || api.normalize((role === "table" && el.getAttribute("summary")) || "");

  const statesOf = (el, role) => {
    const mixed = role === "button" ? "pressed=mixed" : "checked=mixed";
    const held = api.statesOf(el, role);
    const states = STATES.filter((state) => held.includes(state)).map((state) => (state === "mixed" ? mixed : state));
    if (LEVELLED.test(role) && api.levelOf(el)) states.push(`level=${api.levelOf(el)}`);
    return states.sort();
  };

  const propertiesOf = (el, role, name) => {
    const properties = {};
    if (role === "link" && el.hasAttribute("href")) properties.url = el.getAttribute("href").toWellFormed();
    const hint = api.normalize(el.getAttribute("placeholder") ?? "");
    if (role === "textbox" && hint && hint !== name) properties.placeholder = hint;
    return properties;
  };

  // Neighbouring texts become one.
  const joined = (children) => {
    const result = [];
    for (const child of children) {
      if (typeof child === "string" && typeof result.at(-1) === "string") result[result.length - 1] += child;
      else result.push(child);
    }
    return result.map((child) => (typeof child === "string" ? api.normalize(child) : child)).filter(Boolean);
  };

  const addContent = (el, style, into, depth) => {
    if (el.matches("input, textarea")) {
      if (!VALUELESS.test(el.type)) into.push(api.valueOf(el));
      return;
    }
    const [before, after] = api.pseudoTexts(el);
    into.push(before);
    for (const child of api.renderedChildren(el, style)) {
      if (child.nodeType === Node.ELEMENT_NODE) add(child, into, depth);
      else if (child.nodeType === Node.TEXT_NODE && style.visibility === "visible") into.push(child.data);
    }
    into.push(after);
  };

  const add = (el, into, depth) => {
    const style = api.styleOf(el);
    if (api.isUnrendered(el, style) || api.isAriaHidden(el)) return;
    const role = style.visibility === "visible" && roleOf(el);
    if (!role) {
      const gap = style.display === "inline" && style.tag !== "br" ? "" : " ";
      into.push(gap);
      addContent(el, style, into, depth);
      into.push(gap);
      return;
    }
    const name = nameOf(el, role);
    const content = [];
    if (depth === MAX_DEPTH) throw new api.Refusal("failed", `an aria snapshot may have ${MAX_DEPTH} levels, and this has more`);
    addContent(el, style, content, depth + 1);
    const children = joined(content);
    into.push({
      role: SPELLINGS.get(role) ?? role,
      name,
      states: statesOf(el, role),
      properties: propertiesOf(el, role, name),
      children: children.length === 1 && children[0] === name ? [] : children,
    });
  };

  api.ariaTree = (el) => {
    const found = [];
    add(el, found, 0);
    return joined(found);
  };
}
