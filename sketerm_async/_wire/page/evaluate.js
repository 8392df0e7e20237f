async (run, args, held, {keep, isMethod} = {}) => {
  let marked = false;
  const quote = JSON.stringify, open = [];
  const mark = (kind, facts) => (marked = true, quote({__kind: kind, ...facts}));
  const write = (v) => {
    switch (typeof v) {
      case "string": return quote(v);
      case "boolean": return "" + v;
      case "number": return v - v === 0 ? "" + v : mark("number", {text: "" + v});
      case "undefined": return mark("undefined");
      case "function": return mark("function", {name: v.name});
      case "object": break;
      default: return mark(typeof v, {text: v.toString()});
    }
    if (v === null) return "null";
    if (v.window === v) return mark("opaque", {text: "[object Window]"});
    if (open.includes(v)) return mark("cyclic");
    if (open.push(v) > 200) throw new RangeError("the value is nested over 200 deep");
    const text = Array.isArray(v) ? list(v) : v.constructor === Object ? record(v) : other(v);
    open.pop();
    return text;
  };
  const list = (v) => {
    let text = "";
    for (let i = 0; i < v.length; i += 256) {
      const part = [];
      for (let j = i; j < v.length && j < i + 256; j++) part.push(write(v[j]));
      text += (i ? "," : "") + part.join();
    }
    return "[" + text + "]";
  };
  const record = (v) => {
    let text = "";
    for (const key of Object.keys(v)) text += (text && ",") + quote(key) + ":" + write(v[key]);
    return "__kind" in v ? (marked = true, '{"__kind":"object","fields":{' + text + "}}") : "{" + text + "}";
  };
  const other = (v) =>
    v instanceof Date ? mark("date", {text: v.toJSON()})
    : v instanceof RegExp ? mark("regexp", {text: "" + v})
    : v instanceof Error ? mark("error", {name: v.name, message: v.message, stack: v.stack})
    : globalThis.Node && v instanceof Node ? mark("node", {node_type: v.nodeType, text: v.nodeName})
    : v instanceof Promise ? mark("opaque", {text: "" + v})
    : v instanceof ArrayBuffer ? list(new Uint8Array(v))
    : typeof v.toJSON === "function" ? write(v.toJSON())
    : v[Symbol.iterator] ? list([...v])
    : record(v);
  const read = (v) => {
    if (typeof v !== "object" || v === null) return v;
    if (v.__kind === "number") return +v.text;
    if (v.__kind === "date") return new Date(v.text);
    if (v.__kind === "held") return held[v.index];
    if (v.__kind === "object") v = v.fields;
    for (const key of Object.keys(v)) v[key] = read(v[key]);
    return v;
  };
  let status, text;
  try {
    let [value] = await run();
    if (args) value = await value;
    if (isMethod && typeof value !== "function") throw new TypeError("the code must be a function of the element or the value");
    if (args && typeof value === "function") {
      const given = JSON.parse(args);
      value = await value(...args.includes('"__kind"') ? read(given) : given);
    }
    if (keep) return [value];
    text = write(value);
    status = marked ? "M" : "P";
  } catch (error) {
    status = "E";
    text = quote({error: error instanceof Error ? "" + error : String(error?.message ?? error), stack: error?.stack});
  }
  return status + quote("" + globalThis.document?.title) + "\n" + text;
}
