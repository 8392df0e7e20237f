// CSS with what Playwright adds to it: :has-text(), :text(), :visible, :nth-match(), :near() and so on.
//
// The browser cannot parse those, so such a selector is cut into compounds and matched from right to
// left. Its combinators cross shadow boundaries.
{
  const TOKEN = /\\[0-9a-f]{1,6}\s?|\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|::?[\w-]+|./gis;
  const NEAR_PIXELS = 50;

  const invalid = (why) => new api.Refusal("invalid_args", why);

  // The tokens outside any bracket. A bracket with all that it holds is one.
  const tokensOf = (css) => {
    const tokens = [];
    let depth = 0;
    for (const [token] of css.matchAll(TOKEN)) {
      if (depth) tokens[tokens.length - 1] += token;
      else tokens.push(token);
      if (token === "(" || token === "[") depth++;
      if (token === ")" || token === "]") depth--;
    }
    if (depth) throw invalid(`the brackets of ${JSON.stringify(css)} do not pair up`);
    return tokens;
  };

  const splitAtCommas = (css) => {
    const parts = [""];
    for (const token of tokensOf(css)) {
      if (token === ",") parts.push("");
      else parts[parts.length - 1] += token;
    }
    return parts.map((part) => part.trim());
  };

  const stringOf = (name, text = "") => {
    if (!/^(["']).*\1$/s.test(text)) throw invalid(`${name}() takes a text in quotes`);
    return text.slice(1, -1).replace(/\\(?:([0-9a-f]{1,6})\s?|(.))/gis,
      (_, hex, plain) => plain ?? String.fromCodePoint(Math.min(parseInt(hex, 16), 0x10ffff)));
  };

  const parentOf = (el) => el.parentElement ?? el.parentNode?.host;

  const overhang = (box, other, start, end) =>
    Math.max(other[end] - box[end], 0) + Math.max(box[start] - other[start], 0);
  // For two boxes: the gap between them, and how far they are out of line.
  const PLACES = {
    ":right-of": (box, other) => [box.left - other.right, overhang(box, other, "top", "bottom")],
    ":left-of": (box, other) => [other.left - box.right, overhang(box, other, "top", "bottom")],
    ":above": (box, other) => [other.top - box.bottom, overhang(box, other, "left", "right")],
    ":below": (box, other) => [box.top - other.bottom, overhang(box, other, "left", "right")],
    ":near": (box, other) => [
      Math.max(box.left - other.right, other.left - box.right, 0) +
      Math.max(box.top - other.bottom, other.top - box.bottom, 0), 0],
  };

  const placed = (args, search, name) => {
    const limit = /^[\d.]+$/.test(args.at(-1)) ? Number(args.pop()) : name === ":near" ? NEAR_PIXELS : Infinity;
    if (!args[0]) throw invalid(`${name}() takes a selector, and then perhaps a distance in pixels`);
    const anchors = allOf(args.join(), search).map((el) => [el, el.getBoundingClientRect()]);
    return (el) => {
      const box = el.getBoundingClientRect();
      let best = Infinity;
      for (const [anchor, other] of anchors) {
        const [gap, offset] = PLACES[name](box, other);
        if (anchor !== el && gap >= 0 && gap <= limit) best = Math.min(best, gap + offset);
      }
      if (el === search.candidate) search.distance += best;
      return best < Infinity;
    };
  };

  const anyOf = (args, search) => compile(args.join(), search);

  const byText = (mode) => ([text, flags], _, name) => api.innermostWith({
    text: stringOf(name, text), mode, flags: flags ? stringOf(name, flags).replace("g", "") : "",
  });

  // Each makes a test of an element from its arguments.
  const ADDED = {
    ":visible": () => (el) => api.isVisible(el),
    ":scope": () => (el, scope) => el === (scope === document ? document.documentElement : scope),
    ":text": byText("contains"),
    ":text-is": byText("own"),
    ":text-matches": byText("regex"),
    ":has-text": ([text], _, name) => api.holding({ text: stringOf(name, text), mode: "contains" }),
    ":nth-match": (args, search) => {
      const place = Number(args.pop());
      if (!(Number.isInteger(place) && place > 0 && args.length)) {
        throw invalid(":nth-match() takes a selector and a number from 1");
      }
      const wanted = allOf(args.join(), search)[place - 1];
      return (el) => el === wanted;
    },
    ...Object.fromEntries(Object.keys(PLACES).map((name) => [name, placed])),
  };

  // The browser has these, but not with any of the above inside.
  const NESTING = {
    ":is": anyOf,
    ":where": anyOf,
    ":not": (args, search) => {
      const matches = anyOf(args, search);
      return (el, scope) => !matches(el, scope);
    },
    ":has": (args, search) => {
      const matches = compile(args.map((arg) => (/^:scope\b/.test(arg) ? arg : `:scope ${arg}`)).join(), search);
      const looksBeside = args.some((arg) => /^(:scope\s*)?[+~]/.test(arg));
      return (el) => api.flatElements(looksBeside ? el.parentNode : el).some((inner) => matches(inner, el));
    },
  };

  api.isExtendedCss = (css) => [...css.matchAll(TOKEN)].some(([token]) => Object.hasOwn(ADDED, token));

  const compoundOf = (tokens, search) => {
    const tests = [];
    let own = "";
    for (let at = 0; at < tokens.length; at++) {
      const name = tokens[at];
      const inside = tokens[at + 1]?.startsWith("(") ? tokens[at + 1].slice(1, -1) : null;
      const table = inside && Object.hasOwn(NESTING, name) && api.isExtendedCss(inside) ? NESTING : ADDED;
      if (Object.hasOwn(table, name)) {
        tests.push(table[name](splitAtCommas(inside ?? ""), search, name));
        if (inside !== null) at++;
      } else {
        own += name;
      }
    }
    try {
      if (own || !tests.length) document.createDocumentFragment().querySelector(own);
    } catch {
      throw invalid(`${JSON.stringify(search.css)} is not a valid CSS selector`);
    }
    return (el, scope) => (!own || el.matches(own)) && tests.every((test) => test(el, scope));
  };

  // For each combinator: the way to the element on its left, and whether that may be any number of steps off.
  const previous = (el) => el.previousElementSibling;
  const COMBINATORS = { " ": [parentOf, true], ">": [parentOf, false], "~": [previous, true], "+": [previous, false] };

  const combine = (left, combinator, right) => {
    const [next, goesOn] = COMBINATORS[combinator];
    if (!goesOn) return (el, scope) => right(el, scope) && Boolean(next(el)) && left(next(el), scope);
    // For each element passed: whether it or one further on fits. Long lists would else take square time.
    let known = new Map();
    let knownScope = null;
    return (el, scope) => {
      if (!right(el, scope)) return false;
      if (scope !== knownScope) [known, knownScope] = [new Map(), scope];
      const passed = [];
      let found = false;
      for (let other = next(el); other && !found; other = next(other)) {
        if (known.has(other)) {
          found = known.get(other);
          break;
        }
        passed.push(other);
        found = left(other, scope);
      }
      for (const other of passed) known.set(other, found);
      return found;
    };
  };

  const chainOf = (css, search) => {
    const links = [{ combinator: null, tokens: [] }];
    for (const token of tokensOf(/^[>+~]/.test(css) ? `:scope ${css}` : css)) {
      const combinator = /^\s$/.test(token) ? " " : /^[>+~]$/.test(token) && token;
      const last = links.at(-1);
      if (!combinator) last.tokens.push(token);
      else if (last.tokens.length || (combinator !== " " && last.combinator !== " ")) links.push({ combinator, tokens: [] });
      else if (combinator !== " ") last.combinator = combinator;
    }
    return links.reduce((left, { combinator, tokens }) => {
      const right = compoundOf(tokens, search);
      return left ? combine(left, combinator, right) : right;
    }, null);
  };

  const compile = (css, search) => {
    const chains = splitAtCommas(css).map((one) => chainOf(one, search));
    return (el, scope) => chains.some((matches) => matches(el, scope));
  };

  const allOf = (css, { scope, css: whole }) => {
    const matches = compile(css, { scope, css: whole });
    return api.flatElements(scope).filter((el) => matches(el, scope));
  };

  // The test of an element under `scope`. `distances` gets how far each match is from what it should be near.
  api.extendedCss = (css, scope, distances) => {
    const search = { css, scope };
    const matches = compile(css, search);
    return (el) => {
      Object.assign(search, { candidate: el, distance: 0 });
      if (!matches(el, scope)) return false;
      if (search.distance && search.distance < Infinity) distances.set(el, search.distance);
      return true;
    };
  };
}
