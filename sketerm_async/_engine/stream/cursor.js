// The cursor that the page would show at a point. DevTools does not report it.
{
  const TYPED_INTO = /^(text|search|url|tel|email|password|number|textarea)$/;

  const elementAt = (x, y) => {
    const roots = [];
    let element = document.elementFromPoint(x, y);
    while (element?.shadowRoot) {
      const inner = element.shadowRoot.elementFromPoint(x, y);
      if (!inner || inner === element) break;
      roots.push(element.shadowRoot);
      element = inner;
    }
    return [element, roots];
  };

  const isOverText = (x, y, shadowRoots) => {
    const node = document.caretPositionFromPoint(x, y, { shadowRoots })?.offsetNode;
    if (node?.nodeType !== Node.TEXT_NODE) return false;
    const range = new Range();
    range.selectNodeContents(node);
    return [...range.getClientRects()].some(
      (box) => x >= box.left && x < box.right && y >= box.top && y < box.bottom,
    );
  };

  api.cursorElement = (x, y) => elementAt(x, y)[0];

  // A CSS keyword; or, over a frame, the same point in that frame's coordinates.
  api.cursorAt = (x, y) => {
    const [element, roots] = elementAt(x, y);
    if (!element) return "default";
    const style = getComputedStyle(element);
    if (element.matches("iframe, frame")) {
      const box = element.getBoundingClientRect();
      const scale = element.offsetWidth / box.width;
      return [
        (x - box.left) * scale - element.clientLeft - parseFloat(style.paddingLeft),
        (y - box.top) * scale - element.clientTop - parseFloat(style.paddingTop),
      ];
    }
    // Any images come first, and the keyword to use without them last.
    const keyword = style.cursor.split(",").at(-1).trim();
    if (keyword !== "auto") return keyword;
    const editable = element.isContentEditable || TYPED_INTO.test(element.type);
    return editable || (style.userSelect !== "none" && isOverText(x, y, roots)) ? "text" : "default";
  };
}
