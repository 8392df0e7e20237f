// The document as it stands, without regard to layout: its HTML and links.
// This is all that a crawl needs of most pages, so it uses nothing from the other scripts.
{
  const FIRST_FRAMES_MS = 250;
  const PASSWORDS = "input[value]:is([type=password], [autocomplete*=-password i])";

  // A relative URL takes on the user name and password of the page's own.
  api.withoutCredentials = (url) => url.replace(/^([^:/]+:\/\/)[^/?#]*@/, "$1");

  // The absolute URL that a link leads to, or "" if it leads to none.
  api.linkTarget = (link) => {
    const written = link.getAttribute("href") ?? link.getAttribute("xlink:href");
    if (written === null) return "";
    // The property encodes a query as the document does, but returns what it cannot parse as is.
    const href = typeof link.href === "string" ? link.protocol !== ":" && link.href :
      URL.parse(written, link.baseURI)?.href;
    return href && !href.startsWith("javascript:") ? api.withoutCredentials(href) : "";
  };

  api.checkSelector = (selector) => {
    try {
      document.createDocumentFragment().querySelector(selector);
    } catch {
      throw api.error("invalid_args", `${JSON.stringify(selector)} is not a CSS selector`);
    }
  };

  // The load event can come before the first frame. A page that may draw itself from
  // requestAnimationFrame or an observer is given two, once; other pages do not wait.
  let firstFramesWait;
  api.firstFrames = () => {
    const mayDraw = (code) => /requestAnimationFrame|(Intersection|Resize)Observer|\bimport\b/.test(code);
    const needed = () =>
      mayDraw(document.body?.getAttribute("onload") ?? "") ||
      Array.from(document.scripts).some((script) => script.src || mayDraw(script.text));
    if (!firstFramesWait && window === top && needed()) {
      firstFramesWait = new Promise((resolve) => {
        requestAnimationFrame(() => requestAnimationFrame(resolve));
        setTimeout(resolve, FIRST_FRAMES_MS);
      });
    }
    return firstFramesWait;
  };

  // React copies what is typed into the `value` attribute, and so into the markup.
  api.markupOf = (root) => {
    let html = root.outerHTML;
    for (const field of [root, ...root.querySelectorAll(PASSWORDS)]) {
      if (!field.matches(PASSWORDS)) continue;
      const blank = field.cloneNode();
      blank.removeAttribute("value");
      html = html.replace(field.outerHTML, () => blank.outerHTML);
    }
    return html;
  };

  api.wholeHtml = () => {
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    return doctype + (document.documentElement ? api.markupOf(document.documentElement) : "");
  };

  api.isLink = (element) => element.localName === "a" || element.localName === "area";

  api.allLinks = () => {
    const links = new Set();
    const collect = (root) => {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
      for (let element; (element = walker.nextNode()); ) {
        if (api.isLink(element)) links.add(api.linkTarget(element));
        else if (element.shadowRoot instanceof ShadowRoot) collect(element.shadowRoot);
      }
    };
    collect(document);
    links.delete("");
    return [...links];
  };

  api.readSource = async (withLinks) => {
    await api.firstFrames();
    const links = withLinks ? api.allLinks() : [];
    return { url: location.href, title: document.title, html: api.wholeHtml(), links };
  };
}
