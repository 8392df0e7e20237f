// A short review of the document's structure: focus, landmarks, controls and common mistakes.
{
  const MAX_ELEMENTS = 120;
  const MAX_ISSUES = 50;
  const MAX_VISITED = 5000;
  const LANDMARKS = new Set(
    "banner complementary contentinfo form main navigation region search".split(" "),
  );
  const ATTRIBUTES = "type tabindex aria-expanded aria-controls aria-haspopup aria-current".split(" ");
  const clip = (text) => text.slice(0, 200).toWellFormed();

  api.inspect = (selector) => {
    const roots = selector ? api.outermostMatches(selector) : [document.documentElement];
    const all = roots.flatMap((root) => [root, ...api.flatElements(root)]);
    const refs = new Map();
    const report = {
      version: 1,
      document_id: api.documentKey(),
      url: location.origin === "null" ? location.protocol : location.origin + location.pathname,
      condition_met: true,
      viewport: { width: innerWidth, height: innerHeight },
      scope_found: true,
      elements: [],
      landmarks: [],
      controls: [],
      issues: [],
      document_overflow: Math.max(0, document.documentElement.scrollWidth - innerWidth),
      truncated: all.length > MAX_VISITED,
      visited: Math.min(all.length, MAX_VISITED),
      coverage: "main document and open shadow roots",
    };

    function refOf(element) {
      if (refs.has(element)) return refs.get(element);
      if (refs.size === MAX_ELEMENTS) return (report.truncated = true), null;
      refs.set(element, refs.size + 1);
      const present = ATTRIBUTES.filter((name) => element.hasAttribute(name));
      report.elements.push({
        ref: refs.size,
        tag: element.localName,
        role: api.roleOf(element),
        name: clip(api.nameOf(element)),
        dom_id: clip(element.getAttribute("id") ?? ""),
        attributes: Object.fromEntries(present.map((name) => [name, clip(element.getAttribute(name))])),
        focusable: element.tabIndex >= 0 && !api.isDisabled(element),
      });
      return refs.size;
    }

    function issue(kind, element, related, detail) {
      if (report.issues.length === MAX_ISSUES) return void (report.truncated = true);
      const ref = refOf(element);
      if (ref) report.issues.push({ kind, element: ref, related: related && refOf(related), detail });
    }

    const active = api.activeElement();
    report.focus = active && active !== document.body ? refOf(active) : null;
    const shown = all.slice(0, MAX_VISITED).filter((e) => e.checkVisibility({ visibilityProperty: true }));
    const roles = new Map(shown.map((element) => [element, api.roleOf(element)]));
    const isControl = (element) => api.CONTROLS.has(roles.get(element));

    // Issues take their refs first, so that a page of many controls cannot crowd them out.
    const mains = shown.filter((element) => roles.get(element) === "main");
    for (const main of mains.slice(1)) {
      const outer = mains.find((other) => other !== main && api.flatContains(other, main));
      if (outer) issue("nested_main", main, outer, "a main landmark lies inside another");
      else issue("multiple_main", main, mains[0], "the page shows more than one main landmark");
    }
    const overflowing = new Set();
    for (const element of shown) {
      if (element.hasAttribute("aria-expanded") && !isControl(element) && element.tabIndex < 0) {
        const control = api.flatElements(element).find(isControl);
        if (control) {
          issue("disclosure_on_wrapper", element, control, "aria-expanded belongs on the control");
        }
      }
      const excess = Math.round(element.getBoundingClientRect().right + scrollX - innerWidth);
      if (report.document_overflow && excess > 0) {
        overflowing.add(element);
        if (!overflowing.has(api.flatParent(element))) {
          issue("horizontal_overflow", element, null, `${excess} pixels beyond the viewport`);
        }
      }
    }
    report.landmarks = shown.filter((e) => LANDMARKS.has(roles.get(e))).map(refOf).filter(Boolean);
    report.controls = shown.filter(isControl).map(refOf).filter(Boolean);
    return report;
  };
}
