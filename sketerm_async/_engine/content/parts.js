// The parts of a document that a read can ask for: its markup, links, scripts and frames.
{
  const AREAS = new Map(
    Object.entries({
      nav: "nav", navigation: "nav", header: "header", banner: "header", main: "main",
      article: "main", footer: "footer", contentinfo: "footer", aside: "aside",
      complementary: "aside",
    }),
  );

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
      body: roots ? roots.map(api.markupOf).join("\n") : api.wholeHtml(),
    }),
    links: (roots, elements) => ({
      links: elements().filter((e) => api.isLink(e) && api.linkTarget(e)).map((link) => ({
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
          src: api.withoutCredentials(script.src) || null,
          inline: !script.src,
          size: script.src ? null : script.text.length,
          type: script.type,
          async: script.hasAttribute("async"),
          defer: script.defer,
        })),
        iframes: all.filter((e) => e instanceof HTMLIFrameElement).map((frame) => ({
          src: api.withoutCredentials(frame.src),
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
