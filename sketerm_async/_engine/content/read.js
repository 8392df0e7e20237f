// The rendered document as XML for the reader: shadow trees and slots in the order shown, hidden
// parts left out, and every element reduced to a few tags chosen by how it is displayed. XML,
// because an HTML parser would rearrange nestings that scripts are free to build.
{
  const words = (list) => new Set(list.split(" "));
  const UNREAD = words(
    "script style noscript template head link meta title canvas video audio object embed datalist rp",
  );
  const BLOCKS = words(
    "p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd blockquote figure figcaption hr main article section " +
      "nav aside header footer form details summary table caption thead tbody tfoot tr td th",
  );
  const INLINES = words("a b strong i em code kbd s del sub sup time button label");
  const LEAVES = words("img iframe frame svg math input select textarea");
  const TAG_OF_ROLE = new Map(
    Object.entries({
      main: "main", navigation: "nav", complementary: "aside", article: "article", list: "ul",
      listitem: "li", table: "table", grid: "table", treegrid: "table", row: "tr", cell: "td",
      gridcell: "td", columnheader: "th", rowheader: "th",
    }),
  );
  const ATTRIBUTES = words("id class role itemprop colspan rowspan start");
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\f": " ", "\v": " " };
  // Deeper elements give up their tags and keep their text: the reader's libraries recurse.
  const MAX_DEPTH = 100;

  const escape = (text) =>
    text.replace(/[&<>"\0-\x08\v\f\x0e-\x1f\xad\ufdd0-\ufdef\ufffe\uffff]/g, (c) => ESCAPES[c] ?? "");

  // A form's fields hide the form's own methods of the same name.
  const { getAttribute, getAttributeNames } = Element.prototype;

  function fieldText(field) {
    if (field.type === "hidden") return "";
    if (["submit", "button", "reset"].includes(field.type)) return field.value;
    if (field.type === "image") return field.alt;
    const name = field.labels?.length ? "" : field.ariaLabel || field.placeholder || "";
    if (field.type === "checkbox" || field.type === "radio") {
      return `[${field.checked ? "x" : " "}] ${name}`;
    }
    let value = field.value;
    if (field instanceof HTMLSelectElement) {
      value = Array.from(field.selectedOptions, (option) => option.label).join(", ");
    } else if (value && api.isSecret(field)) {
      value = "(hidden)";
    }
    return (name && `${name}: `) + (value || "(empty)");
  }

  function tagOf(element, name, display) {
    const role = getAttribute.call(element, "role");
    if (role === "heading") return `h${/^[1-6]$/.exec(element.ariaLevel)?.[0] ?? 2}`;
    if (INLINES.has(name)) return name;
    if (TAG_OF_ROLE.has(role)) return TAG_OF_ROLE.get(role);
    if (BLOCKS.has(name)) return name;
    return isInline(display) ? "span" : "div";
  }

  const isInline = (display) => /^(inline|contents|ruby|math)/.test(display);

  function flatten(roots, withRefs) {
    const out = [];
    const frames = [];
    // Some sites hide the whole body until a script that may never come shows it.
    const veiled = !!document.body && getComputedStyle(document.body).visibility !== "visible";

    function children(element, style, depth, inPre) {
      let shown;
      let breaks;
      for (const node of api.flatChildren(element)) {
        const type = node.nodeType;
        if (type === Node.ELEMENT_NODE) {
          visit(node, depth, inPre);
        } else if (type === Node.TEXT_NODE || type === Node.CDATA_SECTION_NODE) {
          if (!(shown ??= veiled || style.visibility === "visible")) continue;
          let text = escape(node.data);
          if (!inPre) {
            if (text.includes("\n") && (breaks ??= !/^(normal|nowrap)$/.test(style.whiteSpace))) {
              text = text.replaceAll("\n", "<br/>");
            }
            text = text.replace(/[ \t\r\n\xa0]+/g, " ");
          }
          out.push(text);
        }
      }
    }

    function leaf(element, name, style) {
      if (!veiled && style.visibility !== "visible") return "";
      if (name === "img") {
        const src = element.currentSrc || element.src;
        // Inline data is of no use to a reader, and a single pixel is a tracker.
        if (!/^https?:/.test(src) || element.width === 1) return "";
        return `<img src="${escape(src)}" alt="${escape(element.alt)}"/>`;
      }
      if (name === "iframe" || name === "frame") {
        if (element.clientWidth < 2 || element.clientHeight < 2) return "";
        return `<frame n="${frames.push(element) - 1}"/>`;
      }
      if (name === "svg") {
        return escape(Array.from(element.querySelectorAll("text"), (t) => ` ${t.textContent} `).join(""));
      }
      if (name === "math") {
        const tex = element.querySelector('annotation[encoding="application/x-tex"]');
        return escape(element.getAttribute("alttext") ?? (tex ?? element).textContent);
      }
      return ` ${escape(fieldText(element)).replaceAll("\n", "<br/>")} `;
    }

    function visit(element, depth, inPre) {
      const name = element.localName;
      if (UNREAD.has(name)) return;
      const style = getComputedStyle(element);
      const display = style.display;
      if (display === "none" && element !== document.body) return;
      if (name === "br") return void out.push(inPre ? "\n" : "<br/>");
      if (LEAVES.has(name)) return void out.push(inPre ? "" : leaf(element, name, style));
      const inline = isInline(display);
      if (inPre || depth > MAX_DEPTH) {
        children(element, style, depth, inPre);
        if (!inline && !out.at(-1)?.endsWith("\n")) out.push(inPre ? "\n" : "<br/>");
        return;
      }
      const tag = name === "pre" ? name : tagOf(element, name, display);
      let attributes = "";
      for (const key of getAttributeNames.call(element)) {
        if (ATTRIBUTES.has(key)) attributes += ` ${key}="${escape(getAttribute.call(element, key))}"`;
      }
      const href = tag === "a" && api.linkTarget(element);
      if (href) attributes += ` href="${escape(href)}"`;
      if (tag === "pre") attributes += ` lang="${escape(codeLanguage(element))}"`;
      if (withRefs && (href || /^(h\d|li|section)$/.test(tag))) {
        attributes += ` ref="${api.refOf(element)}"`;
      }
      const gap = display.startsWith("inline-") ? " " : "";
      const [before, after] = !inline && INLINES.has(tag) ? ["<div>", "</div>"] : [gap, gap];
      out.push(`${before}<${tag}${attributes}>`);
      children(element, style, depth + 1, tag === "pre");
      out.push(`</${tag}>${after}`);
    }

    for (const root of roots) {
      out.push("<div>");
      visit(root, 0, false);
      out.push("</div>");
    }
    return { xml: out.join(""), frames };
  }

  function codeLanguage(pre) {
    const holders = [pre.querySelector("code"), pre, pre.parentElement, pre.parentElement?.parentElement];
    const classes = holders.map((holder) => (holder && holder.getAttribute("class")) ?? "");
    return /\b(?:language|lang|highlight-source|highlight)-([\w+#-]+)/.exec(classes.join(" "))?.[1] ?? "";
  }

  // Whether the page's metadata calls it an article, as that of news sites and blogs does.
  function callsItselfArticle() {
    const data = Array.from(
      document.querySelectorAll('script[type="application/ld+json"], [itemtype]'),
      (node) => node.getAttribute("itemtype") ?? node.textContent,
    ).join(" ");
    if (/["/](DiscussionForumPosting|QAPage|TechArticle)\b/.test(data)) return false;
    return (
      /["/](\w*Article|BlogPosting)("|\s|$)/.test(data) ||
      !!document.querySelector('meta[property="og:type"][content="article" i], [itemprop~=articleBody]')
    );
  }

  // `xml` holds a <frame n> for each of the `frames`, which the engine reads in their own worlds.
  api.readRendered = async (selector, withRefs) => {
    await api.firstFrames();
    const top = document.body ?? document.documentElement;
    const roots = selector ? api.outermostMatches(selector) : top ? [top] : [];
    const { xml, frames } = flatten(roots, withRefs);
    return {
      xml,
      frames: frames.map((frame) => [api.refOf(frame), frame.src]),
      matches: roots.length,
      article: callsItselfArticle(),
      title: document.title,
      url: location.href,
    };
  };
}
