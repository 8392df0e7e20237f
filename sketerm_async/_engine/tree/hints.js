// Hints: what a node's role and name leave out, and what tells nameless targets apart.
{
  const MAX_TOKENS = 3;
  const MAX_INNER = 6;
  const ICON_SIDE = 48;
  const MAX_URL = 2000;
  const OBVIOUS_TYPES = new Set(["text", "search", "checkbox", "radio", "button", "submit", "reset",
    "image", "color", "range", "number"]);
  const MAY_BE_MESSAGE = new Set(["text", "paragraph", "listitem", "generic"]);
  const MESSAGE_CLASS = /(?:^|[\s_-])(error|danger|invalid|success|warning|alert|notice|toast|flash)(?:s|note|list|message|msg)?(?:$|[\s_-])/i;
  const MAX_MESSAGE = 1000;
  const MAY_BE_TICKED = new Set(["link", "menuitem", "option"]);
  const MAX_FORMATS = 6;
  const FORMATS = new Map(Object.entries({
    "b, strong": "bold", "i, em": "italic", u: "underlined", "s, strike, del": "struck", code: "code",
    "h1, h2, h3, h4, h5, h6": "heading", ul: "bullets", ol: "numbered", blockquote: "quote", "a[href]": "link",
  }));
  const TELLING_DATA = /^data-.*(icon|title|tooltip|label|action|command|testid)$/;
  // Generated names, and the classes of utility style sheets.
  const NOISE = new RegExp([
    /[:[\]/]|^(css|sc|jsx|svelte|ng)-|[a-z]\d+[a-z]+\d|[0-9a-f]{8}|^.{41,}/.source,
    /^_|^(react-aria|radix-|headlessui-|mui-|ember\d|ui-id-|select2-.*-\w{4}$)|\d{4}/.source,
    /^-?([mp][trblxyse]?|[wh]|gap|size|text|bg|border|rounded|items|justify|cursor|flex)(-|$)/.source,
  ].join("|"), "i");
  const NAMED_COLOURS = new Map(Object.entries({
    "000000": "black", ffffff: "white", 808080: "gray", c0c0c0: "silver", ff0000: "red",
    800000: "maroon", ffff00: "yellow", 808000: "olive", "00ff00": "lime", "008000": "green",
    "00ffff": "cyan", "008080": "teal", "0000ff": "blue", "000080": "navy", ff00ff: "magenta",
    800080: "purple", ffa500: "orange", ffc0cb: "pink", a52a2a: "brown",
  }));
  const HUES = [[15, "red"], [45, "orange"], [70, "yellow"], [165, "green"], [195, "cyan"],
    [260, "blue"], [290, "purple"], [345, "pink"], [360, "red"]];

  let brush = null;

  // A canvas reads every syntax of colour.
  const colourName = (css) => {
    if (!css || /^(none|url|rgba\(0, 0, 0, 0\))/.test(css)) return "";
    brush ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    brush.clearRect(0, 0, 1, 1);
    brush.fillStyle = css;
    brush.fillRect(0, 0, 1, 1);
    const [r, g, b, alpha] = brush.getImageData(0, 0, 1, 1).data;
    if (alpha < 32) return "";
    const hex = [r, g, b].map((part) => part.toString(16).padStart(2, "0")).join("");
    if (NAMED_COLOURS.has(hex)) return NAMED_COLOURS.get(hex);
    const [most, least] = [Math.max(r, g, b), Math.min(r, g, b)];
    if (most - least < 16) return `${most < 48 ? "black" : least > 232 ? "white" : "gray"} #${hex}`;
    const hue = (Math.atan2(Math.sqrt(3) * (g - b), 2 * r - g - b) * 180 / Math.PI + 360) % 360;
    return `${HUES.find(([below]) => hue < below)[1]} #${hex}`;
  };

  const colourOf = (el) => {
    const style = getComputedStyle(el);
    if (!el.ownerSVGElement) return colourName(style.backgroundColor);
    const outline = colourName(style.stroke);
    return (el.localName !== "line" && colourName(style.fill)) || (outline && `${outline} outline`);
  };

  const pictureOf = (el) => {
    let url = el.localName === "use" ? el.href.baseVal : el.localName === "img" && (el.currentSrc || el.src);
    for (const pseudo of [null, "::before"]) {
      const { content, backgroundImage, maskImage } = getComputedStyle(el, pseudo);
      url ||= /url\("(.*?)"\)/.exec(`${content} ${backgroundImage} ${maskImage}`)?.[1];
    }
    if (!url || /^(data|blob):/.test(url)) return "";
    return url.replace(/\?[^#]*/, "").split(/[/#]/).at(-1).slice(0, MAX_URL);
  };

  // Identifiers first, and then the classes that the fewest other elements have.
  const wordsOf = (elements, counts) => {
    const count = (name) => {
      if (!counts.has(name)) counts.set(name, document.getElementsByClassName(name).length);
      return counts.get(name);
    };
    const stated = elements.flatMap((el) => [...el.attributes])
      .filter(({ name }) => name === "title" || TELLING_DATA.test(name))
      .map(({ value }) => value.slice(0, MAX_URL));
    const isTelling = (token) => token && !NOISE.test(token);
    const ids = elements.flatMap((el) => [el.getAttribute("id"), el.getAttribute("name")]);
    const classes = elements.flatMap((el) => [...el.classList]).filter(isTelling)
      .sort((a, b) => count(a) - count(b));
    const words = new Set([...stated.filter(Boolean), ...ids.filter(isTelling), ...classes]);
    return [...words].slice(0, MAX_TOKENS).join(" ");
  };

  const destinationOf = (link) => {
    const written = link.getAttribute("href") ?? link.getAttribute("xlink:href");
    const url = written && written !== "#" && URL.parse(written, link.baseURI);
    if (!url || /^(javascript|data|blob):$/.test(url.protocol)) return "";
    url.username = url.password = "";
    let shown = url.href;
    if (url.origin === location.origin && window === top) {
      const isHere = url.hash && url.pathname === location.pathname && url.search === location.search;
      shown = isHere ? url.hash : url.pathname + url.search + url.hash;
    }
    return `to ${shown.slice(0, MAX_URL)}`;
  };

  const fieldKind = (el) => {
    if (el.localName === "select") return el.multiple ? "multiple" : "";
    if (el.role === "slider" && el.ariaValueMax) return `${el.ariaValueMin ?? 0} to ${el.ariaValueMax}`;
    if (el.localName !== "input") return "";
    const range = el.type === "range" ? [el.min || 0, el.max || 100] : [el.min, el.max];
    return [
      OBVIOUS_TYPES.has(el.type) ? "" : el.type,
      el.type === "file" ? el.accept : "",
      range.some((end) => end !== "") ? range.map((end) => (end === "" ? "any" : end)).join(" to ") : "",
    ].filter(Boolean).join(" ");
  };

  const rowCount = (el) => {
    const stated = Number(el.getAttribute("aria-rowcount"));
    if (stated < 0) return "an unknown number of rows";
    const count = stated || Math.max(el.rows?.length ?? 0, el.querySelectorAll("[role=row]").length);
    return count > 1 ? `${count} rows` : "";
  };

  // Many tables say how they are sorted only in a class.
  const sortOrder = (el) => {
    const way = /(?:^|[\s_-])(asc|desc)(?:ending)?(?:$|[\s_-])/i.exec(el.className)?.[1];
    return way && /sort/i.test(el.className) && !el.hasAttribute("aria-sort")
      ? `${way.toLowerCase()}ending` : "";
  };

  // Most sites mark a message with a class, not with a role.
  const messageKind = (el) => {
    const classes = `${el.getAttribute("class")} ${el.parentElement?.getAttribute("class")}`;
    const word = MESSAGE_CLASS.exec(classes)?.[1].toLowerCase();
    if (!word || el.textContent.length > MAX_MESSAGE) return "";
    return /error|danger|invalid/.test(word) ? "error message" : "message";
  };

  const tooltipAround = (el) =>
    [el.parentElement, el.parentElement?.parentElement].map((up) => up?.getAttribute("title")).find(Boolean)
      ?.slice(0, MAX_URL);

  const outOfView = (el) => {
    const { above, below, left, right } = api.scrollRoom(el);
    const sides = Object.entries({ above, below, left, right }).filter(([, room]) => room > 1);
    return sides.length ? `more ${sides.map(([side]) => side).join(" and ")}` : "";
  };

  const isTicked = (el) => el.closest("[role=listbox], [role=menu], [role=combobox]") &&
    [...el.querySelectorAll(":is(svg, i, span)[class*=check]")]
      .some((icon) => /(^|[\s_-])check(mark)?($|\s)/.test(icon.getAttribute("class")) && icon.checkVisibility({ visibilityProperty: true, opacityProperty: true }));

  const selectionIn = (el) => {
    if (el !== api.activeElement() || api.isSecret(el) || api.isDrawnEditor(el)) return "";
    const text = el.isContentEditable ? String(getSelection()) : el.value?.slice(el.selectionStart ?? 0, el.selectionEnd ?? 0);
    if (!text) return "";
    return api.normalize(text) === api.normalize(api.heldBy(el)) ? "all selected" : `selected "${text.slice(0, MAX_URL)}"`;
  };

  // An editor's value is plain text.
  const formatsIn = (el) => [...el.querySelectorAll([...FORMATS.keys()].join())].slice(0, MAX_FORMATS)
    .map((inner) => `${[...FORMATS].find(([tags]) => inner.matches(tags))[1]} "${api.textOf(inner).slice(0, MAX_URL)}"`);

  // [hint, place] for a listed element. The place is "" or what to give: "point" or "box".
  api.hintFor = ({ node: el, role, name, states, children }, counts) => {
    const parts = [];
    if (role === "link") parts.push(destinationOf(el));
    else if (/^(table|grid|treegrid)$/.test(role)) parts.push(rowCount(el));
    else if (role === "columnheader") parts.push(sortOrder(el));
    else parts.push(fieldKind(el));
    if (MAY_BE_MESSAGE.has(role)) parts.push(messageKind(el));
    if (role === "textbox" && api.isPartlyDrawn(el)) parts.push("only the lines in view");
    if (MAY_BE_TICKED.has(role) && el.firstElementChild && isTicked(el)) parts.push("ticked");
    if (role === "textbox" || role === "searchbox") parts.push(selectionIn(el));
    if (role === "textbox" && el.isContentEditable) parts.push(...formatsIn(el));
    if (states.includes("scrollable")) parts.push(outOfView(el));

    const isDrawn = role === "shape" || role === "canvas" || (role === "text" && Boolean(el.ownerSVGElement));
    const isTarget = api.CONTROLS.has(role) || states.some((state) => api.TARGET_STATES.has(state));
    const isBare = !/[\p{L}\p{N}]/u.test(name) && !children.some((child) => child.name || child.children.length);
    const isField = role === "textbox" || ("labels" in el && el.localName !== "button");
    const needsLooks = isDrawn || (isBare && (isTarget || role === "image") && role !== "option");
    if (needsLooks) {
      const elements = [el, ...api.flatElements(el).slice(0, isField || children.length ? 0 : MAX_INNER)];
      if (role === "shape") parts.push(el.localName === "polygon" ? `polygon of ${el.points.length} corners` : el.localName);
      parts.push(wordsOf(elements, counts));
      if (!isField) parts.push(elements.map(pictureOf).find(Boolean), colourOf(el));
    }
    // A count or a symbol is often explained by the tooltip of the box around it.
    if (isTarget && !/\p{L}/u.test(name)) parts.push(tooltipAround(el));
    const hint = api.normalize(parts.filter(Boolean).join(", "));
    // What listens to a press and not to a click is often dragged.
    const isHeld = states.includes("draggable") || (role === "text" && api.listenerOf(el) === "press");
    if (isDrawn || role === "slider" || (isHeld && !api.CONTROLS.has(role))) return [hint, "box"];
    if (!needsLooks || role === "link" || (isField && (hint || role === "textbox"))) return [hint, ""];
    const { width, height } = el.getBoundingClientRect();
    return [hint, Math.max(width, height) > ICON_SIDE ? "box" : "point"];
  };

  // [[left, top], [right, bottom]] for each ref, or null. With `exposed`, only of what a press reaches.
  api.cornersOf = (refs, exposed) => refs.map((ref) => {
    const el = api.elementOf(ref);
    const surface = el && (api.faceOf(el) ?? el);
    if (!surface || (exposed && !api.isExposed(surface))) return null;
    const { left, top, right, bottom } = api.boundsOf(surface);
    return right > left || bottom > top ? [[left, top], [right, bottom]] : null;
  });
}
