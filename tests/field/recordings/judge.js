// For each file named on stdin, a line with a mark for each of its bytes: t for text, c for code,
// and ? for either. The line is empty if the file does not parse.
const fs = require("fs");
const acorn = require("acorn");
const css = require("css-tree");
const parse5 = require("parse5");

function inScript(source, keep) {
  for (const sourceType of ["script", "module"]) {
    const comments = [];
    let tree;
    try {
      const lenient = { allowReturnOutsideFunction: true, allowHashBang: true };
      tree = acorn.parse(source, { ecmaVersion: "latest", sourceType, onComment: comments, ...lenient });
    } catch (error) {
      if (sourceType === "module") throw error;
      continue;
    }
    for (const left = [tree]; left.length; ) {
      const node = left.pop();
      if (node.type === "TemplateElement" || typeof node.value === "string") keep(node.start, node.end);
      const isName = node.type === "Property" && !node.computed && !node.method && node.kind === "init";
      for (const [key, value] of Object.entries(node))
        if (!(isName && key === "key"))
          for (const child of [value].flat()) if (child?.type) left.push(child);
    }
    return comments.forEach(({ start, end }) => keep(start, end));
  }
}

function inStyle(source, keep) {
  const { String, Comment, Url } = css.tokenTypes;
  css.tokenize(source, (type, start, end) => {
    if ([String, Comment, Url].includes(type)) keep(type === Url ? start + 4 : start, end);
  });
}

// Attributes are left out: which of them hold text is a choice, and no matter of syntax.
function inMarkup(source, keep, skip) {
  for (const left = [parse5.parse(source, { sourceCodeLocationInfo: true, scriptingEnabled: false })]; left.length; ) {
    const node = left.pop();
    const { startOffset: start, endOffset: end, attrs = {} } = node.sourceCodeLocation ?? {};
    left.push(...((node.content ?? node).childNodes ?? []));
    for (const each of Object.values(attrs)) skip(each.startOffset, each.endOffset);
    if (!["#text", "#comment"].includes(node.nodeName)) continue;
    const inside = { script: inScript, style: inStyle }[node.parentNode.nodeName];
    const part = source.slice(start, end);
    // After the line break that opens a `pre`, parse5 starts an entity at its last character.
    if (part[0] === ";" && node.value) keep(Math.max(source.lastIndexOf("&", start), source.lastIndexOf(">", start)), start);
    try {
      if (inside) inside(part, (from, to) => keep(start + from, start + to));
      // A text's place includes the stray tags that the parser dropped from it.
      else (node.value && /<\/?[a-z]/i.test(part) ? skip : keep)(start, end);
    } catch {
      skip(start, end);
    }
  }
}

for (const file of fs.readFileSync(0, "utf8").split("\n")) {
  const source = fs.readFileSync(file, "latin1").replace(/[^\0-\x7f]/g, "_");
  const marks = Buffer.alloc(source.length, "c");
  const mark = (kind) => (start, end) => marks.fill(kind, start, end);
  try {
    ({ css: inStyle, html: inMarkup }[file.split(".").pop()] ?? inScript)(source, mark("t"), mark("?"));
    console.log(marks.toString());
  } catch {
    console.log("");
  }
}
