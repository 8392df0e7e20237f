// Locators: the elements of this document that a chain of steps matches.
//
// A search gives each match a rank. Only the best rank counts, which is how a whole name beats a
// substring. A frame in the searched region is listed in its place, for the engine to search too.
{
  const FRAME = 0;
  const PART = 1;
  const WHOLE = 2;
  const NO_TEXT = new Set(["head", "script", "style", "noscript", "template"]);

  // Thrown by anything below `api.attempt`, which answers with its fields.
  api.Refusal = class {
    constructor(error, why, candidates = []) {
      this.answer = { error, why, candidates };
    }
  };

  const ranker = ({ text, mode, flags }) => {
    if (mode === "regex") {
      try {
        const pattern = new RegExp(text, flags);
        return (found) => (pattern.test(found) ? WHOLE : 0);
      } catch (error) {
        throw new api.Refusal("invalid_args", `the page cannot use this pattern: ${error.message}`);
      }
    }
    const wanted = api.normalize(text);
    if (mode === "exact" || mode === "own") return (found) => (found === wanted ? WHOLE : 0);
    const lower = wanted.toLowerCase();
    return (found) => {
      found = found.toLowerCase();
      if (!found.includes(lower)) return 0;
      return mode === "contains" || found === lower ? WHOLE : PART;
    };
  };

  // Hidden text too, so that a hidden match can be reported as not visible.
  const sourceText = (el, known = new Map()) => {
    let text = known.get(el);
    if (text !== undefined) return text;
    text = el.localName === "br" ? " " : "";
    if (el.localName === "input") {
      if (["button", "submit", "reset"].includes(el.type)) text = el.value;
    } else if (!NO_TEXT.has(el.localName)) {
      for (const child of api.flatChildren(el)) {
        if (child.nodeType === Node.TEXT_NODE) text += child.data;
        else if (child.nodeType === Node.ELEMENT_NODE) text += sourceText(child, known);
      }
    }
    known.set(el, text);
    return text;
  };

  // The test of whether an element has the text anywhere in it.
  api.holding = (match) => {
    const rank = ranker(match);
    const known = new Map();
    return (el) => rank(api.normalize(sourceText(el, known)));
  };

  const ownRuns = (el) => NO_TEXT.has(el.localName) ? [] : api.flatChildren(el)
    .map((child) => (child.nodeType === Node.TEXT_NODE ? child.data : child.nodeType === Node.ELEMENT_NODE ? "\0" : ""))
    .join("").split("\0").map(api.normalize);

  // The test of whether an element has the text, and none of its children has.
  api.innermostWith = (match) => {
    const own = api.holding(match);
    const run = match.mode === "own" && match.text.trim() ? ranker(match) : null;
    // A slot has no box: its text belongs to the element around it.
    const inChild = (el) => api.flatChildren(el).some((child) =>
      child.nodeType === Node.ELEMENT_NODE &&
      (child.localName === "slot" ? inChild(child) : own(child)));
    return (el) => {
      if (el.localName === "slot") return 0;
      let found = own(el);
      if (found && inChild(el)) found = 0;
      if (!found && run && ownRuns(el).some(run)) found = WHOLE;
      return found && !el.closest("head") ? found : 0;
    };
  };

  // `selector` cut at each `separator` that is outside brackets and quotes.
  const split = (selector, separator) => {
    const parts = [""];
    let depth = 0;
    for (const [token] of selector.matchAll(/\\.|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'|\s*[>+~]\s*|./gs)) {
      if (token === "(" || token === "[") depth++;
      if (token === ")" || token === "]") depth--;
      if (!depth && separator.test(token)) parts.push("");
      else parts[parts.length - 1] += token;
    }
    return parts.filter((part) => part.trim());
  };

  // As `el.matches`, but a descendant combinator may cross shadow boundaries.
  const matchesThroughShadows = (el, parts, scope) => {
    let left = parts.length - 1;
    if (!el.matches(parts[left])) return false;
    for (let up = el; left && up && up !== scope; ) {
      up = up.parentElement ?? up.parentNode?.host;
      if (up?.matches(parts[left - 1])) left--;
    }
    return !left;
  };

  const selectAll = (scope, css) => {
    try {
      return scope.querySelectorAll(/^\s*>/.test(css) ? `:scope ${css}` : css);
    } catch {
      throw new api.Refusal("invalid_args", `${JSON.stringify(css)} is not a valid CSS selector`);
    }
  };

  // Each makes the function that ranks the elements under one scope.
  const SEARCHES = {
    role: ({ role, text, description, states = {}, level, hidden }) => {
      const wanted = api.canonicalRole(role);
      if (!api.isRole(wanted)) {
        throw new api.Refusal("invalid_args",
          `"${role}" is not an ARIA role, such as button, link, textbox, checkbox or combobox`);
      }
      const rank = text && ranker(text);
      const isDescribed = description && ranker(description);
      return (el) => {
        if (api.roleOf(el) !== wanted || (level && api.levelOf(el) !== level)) return 0;
        for (const [state, holds] of Object.entries(states)) {
          if (api.statesOf(el, wanted).includes(state) !== holds) return 0;
        }
        if (isDescribed && !isDescribed(api.descriptionOf(el))) return 0;
        const found = rank ? rank(api.nameOf(el)) : WHOLE;
        return found && (hidden || !api.isHidden(el)) ? found : 0;
      };
    },
    label: ({ text }) => {
      const rank = ranker(text);
      return (el) => "labels" in el || el.matches("[aria-label], [aria-labelledby]") ||
        el.constructor.formAssociated
        ? Math.max(0, ...api.labelsOf(el).map(rank))
        : 0;
    },
    placeholder: ({ text }) => {
      const rank = ranker(text);
      return (el) => {
        const hint = el.getAttribute("placeholder") ?? el.getAttribute("aria-placeholder");
        // A component often hands its own attribute on to the field inside it.
        const handedOn = hint !== null && el.shadowRoot?.querySelector("[placeholder]");
        return hint === null || handedOn ? 0 : rank(api.normalize(hint));
      };
    },
    attribute: ({ name, text }) => {
      const rank = ranker(text);
      return (el) => (el.hasAttribute(name) ? rank(api.normalize(el.getAttribute(name))) : 0);
    },
    text: ({ text }) => api.innermostWith(text),
    css: ({ css }, scope, distances) => {
      if (api.isExtendedCss(css)) {
        const matches = api.extendedCss(css, scope, distances);
        return (el) => (matches(el) ? WHOLE : 0);
      }
      const plain = new Set(selectAll(scope, css));
      const chains = /^\s*>/.test(css)
        ? []
        : split(css, /^,$/).map((one) => split(one, /^\s$/));
      return (el) => plain.has(el) ||
        (!scope.contains(el) && chains.some((parts) => matchesThroughShadows(el, parts, scope)))
        ? WHOLE
        : 0;
    },
  };

  // An expression that starts at the root starts at the scope, as a chain leads one to expect.
  const byXPath = (scope, xpath) => {
    const expression = scope === document ? xpath : xpath.replace(/^(\(*)\//, "$1./");
    let result;
    try {
      result = document.evaluate(expression, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    } catch {
      throw new api.Refusal("invalid_args", `${JSON.stringify(xpath)} is not an XPath that selects elements`);
    }
    const nodes = Array.from({ length: result.snapshotLength }, (_, at) => result.snapshotItem(at));
    if (nodes.some((node) => node !== document && node.nodeType !== Node.ELEMENT_NODE)) {
      throw new api.Refusal("invalid_args",
        `${JSON.stringify(xpath)} selects text or attributes: select their element, then ask for text() or attribute()`);
    }
    return nodes.filter((node) => node !== document);
  };

  const isOpenFrame = (el, step) =>
    (el.localName === "iframe" || el.localName === "frame") &&
    (step.hidden || api.isVisible(el));

  // [element, rank] pairs in rendered order. An element under two scopes is listed once.
  const search = (scopes, step) => {
    const found = [];
    const seen = new Set();
    const distances = new Map();
    for (const scope of scopes) {
      const rank = step.by === "xpath" ? () => 0 : SEARCHES[step.by](step, scope, distances);
      // An axis may lead out of the scope.
      for (const el of step.by === "xpath" ? byXPath(scope, step.xpath) : []) {
        if (!seen.has(el)) found.push([el, WHOLE]);
        seen.add(el);
      }
      if (isOpenFrame(scope, step) && !seen.has(scope)) found.push([scope, FRAME]);
      // A row's own text is in the row.
      const own = (step.by === "text" || step.css?.includes(":scope")) && scope !== document ? [scope] : [];
      for (const el of own.concat(api.flatElements(scope))) {
        if (seen.has(el)) continue;
        const ranked = rank(el);
        const isFrame = el !== scope && isOpenFrame(el, step);
        if (ranked) found.push([el, ranked]);
        if (isFrame) found.push([el, FRAME]);
        if (ranked || isFrame) seen.add(el);
      }
    }
    if (distances.size) found.sort(([one], [other]) => (distances.get(one) ?? 0) - (distances.get(other) ?? 0));
    // A selector speaks of one document: "body" should not also mean that of each advertisement.
    const isSettled = (step.by === "css" || step.by === "xpath") && found.some(([, rank]) => rank !== FRAME);
    return isSettled ? found.filter(([, rank]) => rank !== FRAME) : found;
  };

  const passes = (step) => {
    const hasText = step.text && ranker(step.text);
    // Playwright's recorder writes such a pattern with no space between two blocks.
    const isWhole = step.text?.mode === "regex" && /^\^.*\$$/s.test(step.text.text);
    return (el) => {
      let holds;
      if (hasText) {
        holds = hasText(api.isVisible(el) ? api.textOf(el) : api.normalize(sourceText(el))) ||
          (isWhole && hasText(api.normalize(sourceText(el))));
      } else {
        holds = step.has ? api.locate(step.has, [el]).elements.length : api.isVisible(el);
      }
      return Boolean(holds) !== Boolean(step.negate);
    };
  };

  const inOrder = (elements, roots = [document]) => {
    const wanted = new Set(elements);
    const ordered = wanted.size > 1 ? roots.flatMap((root) => [root, ...api.flatElements(root)]).filter((el) => wanted.has(el)) : [];
    return [...new Set([...ordered, ...wanted])];
  };

  api.refsInOrder = (refs) => inOrder(api.elementsOf(refs)).map(api.refOf);

  // Steps that start from somewhere else than a search.
  const STARTS = {
    refs: (step) => api.elementsOf(step.refs),
    focused: () => [api.activeElement()].filter((el) => el && el !== document.body),
    point: (step) => [api.elementAt(...step.point)].filter(Boolean),
  };

  // `frames` says that a frame was passed over, so the elements may not be all.
  api.locate = (steps, roots = [document]) => {
    let elements = roots;
    let frames = false;
    const inner = (step, from) => {
      const found = api.locate(step.has, from);
      frames ||= found.frames;
      return found.elements;
    };
    for (const step of steps) {
      if (step.by in STARTS) {
        elements = STARTS[step.by](step);
      } else if (step.by === "nth") {
        elements = [elements.at(step.index ?? 0)].filter(Boolean);
      } else if (step.by === "or") {
        elements = inOrder([...elements, ...inner(step, roots)], roots);
      } else if (step.by === "and") {
        const others = new Set(inner(step, roots));
        elements = elements.filter((el) => others.has(el));
      } else if (step.by === "within") {
        elements = [...new Set(elements.flatMap((el) => inner(step, [el])))];
      } else if (step.by === "filter") {
        elements = elements.filter(passes(step));
      } else {
        const found = search(elements, step);
        const best = found.some(([, rank]) => rank === WHOLE) ? WHOLE : PART;
        frames ||= found.some(([, rank]) => rank === FRAME);
        elements = found.filter(([, rank]) => rank === best).map(([el]) => el);
      }
    }
    return { elements, frames };
  };

  // One step, for a chain that crosses frames: [ref, rank] pairs. No refs means the document.
  api.locateStep = (refs, step) => {
    try {
      const scopes = refs ? api.elementsOf(refs) : [document];
      const found = step.by === "filter"
        ? scopes.filter(passes(step)).map((el) => [el, WHOLE])
        : search(scopes, step);
      return { value: found.map(([el, rank]) => [api.refOf(el), rank]) };
    } catch (error) {
      if (error instanceof api.Refusal) return error.answer;
      throw error;
    }
  };
}
