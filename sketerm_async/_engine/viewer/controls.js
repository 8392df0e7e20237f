// Describes the document's controls for someone who must not learn what was typed into them.
api.controls = (maxControls) => {
  const ROLES = ["button", "link", "checkbox", "radio", "textbox", "combobox"];
  const FIELDS = "input, textarea, select";
  const CONTROLS = [
    "a[href], button, input:not([type=hidden i]), select, textarea",
    ...ROLES.map((role) => `[role=${role}]`),
  ].join(", ");
  const MAX_NAME = 200;

  const isVisible = (element) => {
    const { width, height } = element.getBoundingClientRect();
    return (
      width > 0 &&
      height > 0 &&
      element.checkVisibility({ opacityProperty: true, visibilityProperty: true })
    );
  };

  // The name that a locator by role goes by, less any field's value that is a part of it.
  const nameOf = (element) =>
    [...api.nameWithoutValues(element).slice(0, 2 * MAX_NAME)].slice(0, MAX_NAME).join("");

  const bareHref = (element) => {
    if (!element.hasAttribute("href")) return null;
    try {
      const url = new URL(element.getAttribute("href"), document.baseURI);
      url.username = url.password = url.search = url.hash = "";
      return url.href;
    } catch {
      return null;
    }
  };

  const describe = (element) => {
    const tag = element.localName;
    const attributes = Object.entries({
      type: element.getAttribute("type"),
      name: element.getAttribute("name"),
      autocomplete: element.getAttribute("autocomplete"),
      href: bareHref(element),
      disabled: element.matches(":disabled, [aria-disabled=true]"),
    }).filter(([, value]) => value);
    return {
      kind: tag === "a" ? "link" : tag === "button" ? tag : element.getAttribute("role") || tag,
      name: nameOf(element),
      attributes: Object.fromEntries(attributes),
      ...(element.matches(FIELDS) && { has_value: element.value !== "" }),
    };
  };

  const controls = [];
  for (const element of document.querySelectorAll(CONTROLS)) {
    if (controls.length === maxControls) break;
    if (isVisible(element)) controls.push(describe(element));
  }
  const focused = document.activeElement;
  const hasFocus = focused && !focused.matches("body, html") && isVisible(focused);
  return { controls, focus: hasFocus ? describe(focused) : null };
};
