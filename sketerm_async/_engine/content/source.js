// The document as it stands, without regard to layout: its HTML, links, scripts and frames.
{
  const AREAS = new Map(
    Object.entries({
      nav: "nav", navigation: "nav", header: "header", banner: "header", main: "main",
      article: "main", footer: "footer", contentinfo: "footer", aside: "aside",
      complementary: "aside",
    }),
  );
  const FIRST_FRAMES_MS = 250;
  const PASSWORDS = "input[value]:is([type=password], [autocomplete*=-password i])";

  // A relative URL takes on the user name and password of the page's own.
  const withoutCredentials = (url) => url.replace(/^([^:/]+:\/\/)[^/?#]*@/, "$1");

  // The absolute URL that a link leads to, or "" if it leads to none.
  api.linkTarget = (link) => {
    const written = link.getAttribute("href") ?? link.getAttribute("xlink:href");
    if (written === null) return "";
    // The property encodes a query as the document does, but returns what it cannot parse as is.
    const href = typeof link.href === "string" ? link.protocol !== ":" && link.href :
      URL.parse(written, link.baseURI)?.href;
    return href && !href.startsWith("javascript:") ? withoutCredentials(href) : "";
  };

  api.checkSelector = (selector) => {
    try {
      document.createDocumentFragment().querySelector(selector);
    } catch {
      throw api.error("invalid_args", `${JSON.stringify(selector)} is not a CSS selector`);
    }
  };

  // Matches that are not inside another match, in open shadow roots too.
  api.outermostMatches = (selector) => {
    api.checkSelector(selector);
    const found = [];
    for (const element of api.flatElements()) {
      if (!element.matches(selector)) continue;
      if (!found.length || !api.flatContains(found.at(-1), element)) found.push(element);
    }
    if (!found.length) throw api.error("not_found", `nothing matches ${JSON.stringify(selector)}`);
    return found;
  };

  // The load event can come before the first frame. A page that may draw itself from
  // requestAnimationFrame or an observer is given two, once; other pages do not wait.
  // The promise is kept on our world's global object, since each bundle has its own `api`.
  api.firstFrames = () => {
    const mayDraw = (code) => /requestAnimationFrame|(Intersection|Resize)Observer|\bimport\b/.test(code);
    const needed = () =>
      mayDraw(document.body?.getAttribute("onload") ?? "") ||
      Array.from(document.scripts).some((script) => script.src || mayDraw(script.text));
    if (!globalThis.firstFramesWait && window === top && needed()) {
      globalThis.firstFramesWait = new Promise((resolve) => {
        requestAnimationFrame(() => requestAnimationFrame(resolve));
        setTimeout(resolve, FIRST_FRAMES_MS);
      });
    }
    return globalThis.firstFramesWait;
  };

  // React copies what is typed into the `value` attribute, and so into the markup.
  function markupOf(root) {
    let html = root.outerHTML;
    for (const field of [root, ...root.querySelectorAll(PASSWORDS)]) {
      if (!field.matches(PASSWORDS)) continue;
      const blank = field.cloneNode();
      blank.removeAttribute("value");
      html = html.replace(field.outerHTML, () => blank.outerHTML);
    }
    return html;
  }

  function wholeHtml() {
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    return doctype + (document.documentElement ? markupOf(document.documentElement) : "");
  }

  const isLink = (element) => element.localName === "a" || element.localName === "area";

  api.allLinks = () => {
    const links = new Set();
    const collect = (root) => {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
      for (let element; (element = walker.nextNode()); ) {
        if (isLink(element)) links.add(api.linkTarget(element));
        else if (element.shadowRoot instanceof ShadowRoot) collect(element.shadowRoot);
      }
    };
    collect(document);
    links.delete("");
    return [...links];
  };

  // This is all that a crawl needs of most pages, so it uses nothing from the other scripts.
  api.readSource = async (withLinks) => {
    await api.firstFrames();
    const links = withLinks ? api.allLinks() : [];
    return { url: location.href, title: document.title, html: wholeHtml(), links };
  };

  function areaOf(element) {
    for (let up = element; up; up = api.flatParent(up)) {
      const area = AREAS.get(up.getAttribute("role")) ?? AREAS.get(up.localName);
      if (area) return area;
    }
    return "other";
  }

  const isShown = (element) => element.checkVisibility({ visibilityProperty: true });

  const PARTS = {
    raw: (roots) => ({
      body: roots ? roots.map(markupOf).join("\n") : wholeHtml(),
    }),
    links: (roots, elements) => ({
      links: elements().filter((e) => isLink(e) && api.linkTarget(e)).map((link) => ({
        text: api.nameOf(link) || api.normalize(link.textContent),
        href: api.linkTarget(link),
        area: areaOf(link),
        visible: isShown(link),
      })),
    }),
    resources: (roots, elements) => {
      const all = elements();
      return {
        scripts: all.filter((e) => e instanceof HTMLScriptElement).map((script) => ({
          src: withoutCredentials(script.src) || null,
          inline: !script.src,
          size: script.src ? null : script.text.length,
          type: script.type,
          async: script.hasAttribute("async"),
          defer: script.defer,
        })),
        iframes: all.filter((e) => e instanceof HTMLIFrameElement).map((frame) => ({
          src: withoutCredentials(frame.src),
          name: frame.name,
          title: frame.title,
          visible: isShown(frame),
        })),
      };
    },
  };

  api.readPart = (mode, selector) => {
    const roots = selector ? api.outermostMatches(selector) : undefined;
    const elements = () =>
      roots ? roots.flatMap((root) => [root, ...api.flatElements(root)]) : api.flatElements();
    return { matches: roots?.length ?? 1, ...PARTS[mode](roots, elements) };
  };
}
