// Describes the document's controls for someone who must not learn what was typed into them.
// It runs in an isolated world, so the page cannot change what these calls do.
(maxControls) => {
  const ROLES = ["button", "link", "checkbox", "radio", "textbox", "combobox"];
  const FIELDS = "input, textarea, select";
  const CONTROLS = [
    "a[href], button, input:not([type=hidden i]), select, textarea",
    ...ROLES.map((role) => `[role=${role}]`),
  ].join(", ");
  const MAX_NAME = 200;

  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim().toWellFormed();

  const isVisible = (element) => {
    const { width, height } = element.getBoundingClientRect();
    return (
      width > 0 &&
      height > 0 &&
      element.checkVisibility({ opacityProperty: true, visibilityProperty: true })
    );
  };

  // A label may wrap its field, whose text (a textarea's, the options) is then part of its own.
  const wording = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    if (node.matches(`${FIELDS}, script, style`) || node.isContentEditable) return "";
    return [...node.childNodes].map(wording).join("");
  };

  const nameOf = (element) => {
    const labelled = tidy(element.getAttribute("aria-labelledby"))
      .split(" ")
      .map((id) => document.getElementById(id))
      .map((label) => (label ? wording(label) : ""));
    const explicit = tidy(element.getAttribute("aria-label")) || tidy(labelled.join(" "));
    if (explicit) return explicit;
    if (element.matches(FIELDS)) {
      const [label] = element.labels ?? [];
      return tidy(label && wording(label)) || tidy(element.getAttribute("placeholder"));
    }
    // The text of an editor is its value.
    if (element.isContentEditable) return "";
    const holdsValue = element.querySelector("[contenteditable], textarea");
    const text = tidy(holdsValue ? wording(element) : (element.innerText ?? element.textContent));
    return [...text.slice(0, 2 * MAX_NAME)].slice(0, MAX_NAME).join("");
  };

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
}
