// The flat tree, and roles, states and values by WAI-ARIA and HTML-AAM.
{
  const words = (text) => new Set(text.split(/\s+/));

  const ROLES = words(`alert alertdialog application article banner blockquote button caption cell
    checkbox code columnheader combobox comment complementary contentinfo definition deletion dialog
    document emphasis feed figure form generic grid gridcell group heading image insertion link list
    listbox listitem log main mark marquee math menu menubar menuitem menuitemcheckbox menuitemradio
    meter navigation none note option paragraph progressbar radio radiogroup region row rowgroup
    rowheader scrollbar search searchbox sectionfooter sectionheader separator slider spinbutton
    status strong subscript suggestion superscript switch tab table tablist tabpanel term textbox
    time timer toolbar tooltip tree treegrid treeitem`);
  const SYNONYMS = new Map([["img", "image"], ["presentation", "none"], ["directory", "list"]]);
  const MODULE_ROLE = /^(doc|graphics)-[a-z]{1,20}$/;

  const INPUT_ROLES = new Map(Object.entries({
    button: "button", checkbox: "checkbox", color: "colorpicker", file: "button", hidden: "",
    image: "button", number: "spinbutton", radio: "radio", range: "slider", reset: "button",
    search: "searchbox", submit: "button",
  }));
  const SECTIONS = `article, aside, nav, section, [role=article], [role=complementary],
    [role=navigation], [role=region]`;

  const isLabelled = (el) =>
    ["aria-label", "aria-labelledby", "title"].some((name) => el.getAttribute(name)?.trim());

  const closest = (el, selector) => {
    for (; el; el = el.getRootNode().host) {
      const found = el.closest(selector);
      if (found) return found;
    }
    return null;
  };
  const inSection = (el) => closest(api.flatParent(el), `${SECTIONS}, main, [role=main]`);
  const tableRole = (el) => {
    const table = el.closest("table");
    return table ? api.roleOf(table) : "table";
  };
  const inTable = (role) => (el) => (tableRole(el) ? role : "");
  const link = (el) => (el.hasAttribute("href") || el.hasAttribute("xlink:href") ? "link" : "");

  const headerCell = (el) => {
    if (!tableRole(el)) return "";
    if (el.scope) return el.scope.startsWith("row") ? "rowheader" : "columnheader";
    if (el.parentElement?.parentElement?.localName === "thead") return "columnheader";
    const row = el.parentElement;
    const near = [el.previousElementSibling, el.nextElementSibling, row?.lastElementChild];
    const data = near.some((cell) => cell?.localName === "td" && cell.hasChildNodes());
    return data ? "rowheader" : "columnheader";
  };

  const BY_TAG = new Map(Object.entries({
    a: link, address: "group", area: link, article: "article", blockquote: "blockquote",
    button: "button", caption: "caption", code: "code", datalist: "listbox", dd: "definition",
    del: "deletion", details: "group", dfn: "term", dialog: "dialog", dt: "term", em: "emphasis",
    fieldset: "group", figure: "figure", form: "form", frame: "iframe", h1: "heading",
    h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading", hgroup: "group",
    hr: "separator", iframe: "iframe", ins: "insertion", main: "main", mark: "mark", math: "math",
    menu: "list", meter: "meter", nav: "navigation", ol: "list", optgroup: "group",
    option: "option", output: "status", p: "paragraph", progress: "progressbar", s: "deletion",
    search: "search", strong: "strong", sub: "subscript", summary: "button", sup: "superscript",
    table: "table", textarea: "textbox", time: "time", ul: "list",
    tbody: inTable("rowgroup"), tfoot: inTable("rowgroup"), thead: inTable("rowgroup"),
    tr: inTable("row"),
    th: headerCell,
    td: (el) => {
      const table = tableRole(el);
      return table && (table.endsWith("grid") ? "gridcell" : "cell");
    },
    aside: (el) =>
      !closest(api.flatParent(el), SECTIONS) || isLabelled(el) ? "complementary" : "",
    footer: (el) => (inSection(el) ? "" : "contentinfo"),
    header: (el) => (inSection(el) ? "" : "banner"),
    img: (el) => (el.getAttribute("alt") === "" && !isLabelled(el) ? "" : "image"),
    input: (el) => {
      const role = INPUT_ROLES.get(el.type) ?? "textbox";
      return el.list && (role === "textbox" || role === "searchbox") ? "combobox" : role;
    },
    li: (el) => (el.parentElement && explicitRole(el.parentElement) === "none" ? "" : "listitem"),
    section: (el) => (isLabelled(el) ? "region" : ""),
    select: (el) => (el.multiple || el.size > 1 ? "listbox" : "combobox"),
    svg: (el) => (isLabelled(el) || el.querySelector(":scope > title") ? "image" : ""),
  }));

  const explicitRole = (el) => {
    const attribute = el.getAttribute("role");
    if (!attribute) return "";
    for (const word of attribute.split(/\s+/)) {
      const role = api.canonicalRole(word);
      if (role === "region" && !isLabelled(el)) continue;
      if (ROLES.has(role) || MODULE_ROLE.test(role)) return role;
    }
    return "";
  };

  const isEditingHost = (el) =>
    el.hasAttribute("contenteditable") && el.isContentEditable &&
    !el.parentElement?.isContentEditable;

  api.canonicalRole = (role) => SYNONYMS.get(role.toLowerCase()) ?? role.toLowerCase();

  api.isRole = (role) =>
    ROLES.has(role) || MODULE_ROLE.test(role) || role === "iframe" || role === "colorpicker";

  api.roleOf = (el) => {
    const explicit = explicitRole(el);
    if (explicit === "generic") return "";
    if (explicit === "none") {
      // What can be focused or is labelled keeps its own role, whatever the author says.
      const focusable = el.hasAttribute("tabindex") || (el.tabIndex >= 0 && !el.disabled);
      if (!focusable && !el.matches("[aria-label], [aria-labelledby]")) return "";
    } else if (explicit) {
      return explicit;
    }
    return isEditingHost(el) ? "textbox" : api.nativeRole(el, el.localName);
  };

  api.nativeRole = (el, tag) => {
    const role = BY_TAG.get(tag) ?? "";
    return typeof role === "string" ? role : role(el);
  };

  // Most elements have no attribute that bears on a role, a name or a state. One look at them all
  // saves a call into the DOM for each that might.
  const TELLING = /^(aria-|(role|title|placeholder|tabindex|onclick|draggable|inert|contenteditable)$)/;
  const isTelling = (name) => TELLING.test(name);
  const ORDINARY_TAGS = words(`a b code dd div dt em h1 h2 h3 h4 h5 h6 i li ol p small span strong
    tbody td th tr ul`);
  api.isOrdinary = (el, tag) =>
    ORDINARY_TAGS.has(tag) && !(el.hasAttributes() && el.getAttributeNames().some(isTelling));

  // A form's fields hide its members of the same name, which would send a traversal in circles.
  const getter = (type, member) => Object.getOwnPropertyDescriptor(type.prototype, member).get;
  const [firstChild, nextSibling, parentNode] =
    ["firstChild", "nextSibling", "parentNode"].map((member) => getter(Node, member));
  const unlessField = (found) => (found && found.form === undefined ? found : null);
  const inside = (node) => unlessField(node.shadowRoot) ?? node;

  api.flatChildren = (node, tag = node.localName) => {
    if (tag === "slot" && node.assignedNodes) {
      const assigned = node.assignedNodes();
      if (assigned.length) return assigned;
    }
    // Following siblings is several times faster than iterating a live NodeList.
    const children = [];
    for (let child = firstChild.call(inside(node)); child; child = nextSibling.call(child)) {
      children.push(child);
    }
    return children;
  };

  api.flatParent = (node) => {
    let parent = unlessField(node.assignedSlot) ?? parentNode.call(node);
    // A node does not tell of its slot in a closed root.
    if (api.hasClosedRoots && parent?.shadowRoot?.mode === "closed") {
      const slots = [...parent.shadowRoot.querySelectorAll("slot")];
      parent = slots.find((slot) => slot.assignedNodes().includes(node)) ?? parent;
    }
    if (parent === document || !parent) return null;
    return parent.nodeType === Node.DOCUMENT_FRAGMENT_NODE ? (parent.host ?? null) : parent;
  };

  api.flatElements = (root = document) => {
    const found = [];
    const visit = (node) => {
      if (node.localName === "slot" && node.assignedNodes?.().length) {
        for (const el of node.assignedElements()) found.push(el), visit(el);
        return;
      }
      for (let el = firstChild.call(inside(node)); el; el = nextSibling.call(el)) {
        if (el.nodeType !== Node.ELEMENT_NODE) continue;
        found.push(el);
        visit(el);
      }
    };
    visit(root);
    return found;
  };

  api.flatContains = (ancestor, node) => {
    if (ancestor === document) return node.isConnected;
    while (node && node !== ancestor) node = api.flatParent(node);
    return Boolean(node);
  };

  api.activeElement = () => {
    let el = document.activeElement;
    while (el?.shadowRoot?.activeElement) el = el.shadowRoot.activeElement;
    return el;
  };

  // Every read of a computed style is a call into the style engine, so each is made once.
  // The object behind them is live, and so serves for as long as its element.
  const styles = new WeakMap();
  api.styleOf = (el) => {
    let computed = styles.get(el);
    if (!computed) styles.set(el, (computed = getComputedStyle(el)));
    const { display, visibility } = computed;
    const skipsContent = display !== "inline" && computed.contentVisibility === "hidden";
    return { computed, display, visibility, skipsContent, tag: el.localName };
  };

  const UNRENDERED = words("head script style template noscript title desc defs metadata datalist");
  // Their DOM children are a default value or a fallback, not what is on screen.
  const OPAQUE = words("textarea iframe frame video audio progress meter");

  // True if nothing in or under `el` is on screen. An empty display means it is not in the flat tree.
  api.isUnrendered = (el, style) =>
    style.display === "none" || style.display === "" || UNRENDERED.has(style.tag);

  api.isAriaHidden = (el) => el.getAttribute("aria-hidden") === "true" || el.hasAttribute("inert");

  api.renderedChildren = (el, style) => {
    if (OPAQUE.has(style.tag) || style.skipsContent) return [];
    if (style.tag === "details" && !el.open) {
      const summary = el.querySelector(":scope > summary");
      return summary ? [summary] : [];
    }
    return api.flatChildren(el, style.tag);
  };

  // The picture on which an <area> of an image map lies.
  api.imageOf = (area) => {
    const map = area.closest("map");
    const images = map ? [...area.getRootNode().querySelectorAll("img[usemap]")] : [];
    return images.find((img) => img.useMap === `#${map.name || map.id}` && img.checkVisibility());
  };

  api.isHidden = (el) => {
    if (el.localName === "area") return !api.imageOf(el) || api.isHidden(api.imageOf(el));
    const style = getComputedStyle(el);
    if (style.visibility !== "visible") return true;
    if (!el.checkVisibility()) {
      // These have no box of their own, yet show wherever their parent does.
      const boxless = style.display === "contents" ||
        (style.display !== "none" && el.matches("select option, select optgroup"));
      const parent = api.flatParent(el);
      if (!boxless || !parent || api.isHidden(parent)) return true;
    }
    for (let node = el; node; node = api.flatParent(node)) if (api.isAriaHidden(node)) return true;
    return false;
  };

  api.isDisabled = (el) =>
    el.matches(":disabled") || Boolean(closest(el, "[aria-disabled=true i]"));

  const CHECKABLE = words("checkbox radio switch menuitemcheckbox menuitemradio option treeitem");
  const FIELDS = words("input textarea select");
  api.CONTROLS = words(`button checkbox colorpicker combobox link listbox menuitem menuitemcheckbox
    menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem`);

  // The states that mark a target which has no such role.
  api.TARGET_STATES = words("clickable draggable focusable");

  api.hasAria = (el) =>
    el.hasAttributes() && el.getAttributeNames().some((name) => name.startsWith("aria-"));

  api.statesOf = (el, role = api.roleOf(el), focused = api.activeElement()) => {
    const states = [];
    const tag = el.localName;
    const field = FIELDS.has(tag);
    const hasAria = api.hasAria(el);
    const aria = (name) => (hasAria ? el.getAttribute(`aria-${name}`)?.toLowerCase() : undefined);
    const isSet = (name) => Boolean(aria(name)) && aria(name) !== "false";

    if (el === focused && el !== document.body && role !== "iframe") states.push("focused");
    if (api.CONTROLS.has(role) ? api.isDisabled(el) : aria("disabled") === "true") {
      states.push("disabled");
    }
    if (tag === "input" && (el.type === "checkbox" || el.type === "radio")) {
      if (el.indeterminate && el.type === "checkbox") states.push("mixed");
      else if (el.checked) states.push("checked");
    } else if (CHECKABLE.has(role) && isSet("checked")) {
      states.push(aria("checked") === "mixed" ? "mixed" : "checked");
    } else if (aria("pressed") === "mixed") {
      states.push("mixed");
    }
    if ((field && el.readOnly) || aria("readonly") === "true") states.push("readonly");
    if ((field && el.required) || aria("required") === "true") states.push("required");
    if (tag === "option" ? el.selected : aria("selected") === "true") states.push("selected");
    // An untouched required field is empty, not wrong.
    const rejected = field && el.willValidate && !el.validity.valid &&
      (!el.validity.valueMissing || el.matches(":user-invalid"));
    if (rejected || isSet("invalid")) states.push("invalid");
    const expanded = tag === "summary" ? String(el.parentElement?.open) : aria("expanded");
    if (expanded === "true") states.push("expanded");
    if (expanded === "false") states.push("collapsed");
    if (aria("sort") === "ascending" || aria("sort") === "descending") states.push(aria("sort"));
    if (isSet("current")) states.push("current");
    if (aria("pressed") === "true") states.push("pressed");
    if (tag === "dialog" ? el.matches(":modal") : aria("modal") === "true") states.push("modal");
    return states;
  };

  api.levelOf = (el) =>
    Number(el.getAttribute("aria-level")) || Number(/^h([1-6])$/.exec(el.localName)?.[1] ?? 0);

  // Remembered, because "show password" turns the field into a plain one.
  const secrets = new WeakSet();
  api.markSecret = (el) => void secrets.add(el);
  api.isSecret = (el) => {
    if (secrets.has(el)) return true;
    if (el.localName !== "input" && el.localName !== "textarea") return false;
    const secret = el.type === "password" ||
      /-password\b/i.test(el.getAttribute("autocomplete") ?? "") ||
      ["disc", "circle", "square"].includes(getComputedStyle(el).webkitTextSecurity);
    if (secret) secrets.add(el);
    return secret;
  };

  const NO_VALUE = words("button checkbox hidden image radio reset submit");
  const RANGES = words("meter progressbar scrollbar separator slider spinbutton");

  api.valueOf = (el, role = api.roleOf(el)) => {
    if (api.isSecret(el)) return el.value ? `(${el.value.length} chars)` : "";
    if (RANGES.has(role)) {
      const stated = el.getAttribute("aria-valuetext") ?? el.getAttribute("aria-valuenow");
      if (stated !== null) return stated;
    }
    if (role === "textbox" && (el.isContentEditable || api.isDrawnEditor(el))) return api.heldBy(el).trimEnd();
    switch (el.localName) {
      case "input":
        if (el.type === "file") return Array.from(el.files, (file) => file.name).join(", ");
        return NO_VALUE.has(el.type) ? "" : el.value;
      case "textarea":
        return el.value;
      case "select":
        return Array.from(el.selectedOptions, (option) => option.value).join(", ");
      case "progress":
        return el.position < 0 ? "" : String(el.value);
      case "meter":
        return String(el.value);
    }
    return role === "textbox" || role === "searchbox" ? (el.innerText ?? "").trim() : "";
  };
}
