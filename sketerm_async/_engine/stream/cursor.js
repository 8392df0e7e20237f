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

  // Of `image-set()` the first choice is taken.
  const IMAGE = /(?:^|, )(?:image-set\()?url\("((?:[^"\\]|\\.)*)"\)(?: ([\d.]+)dppx(?:, url\("(?:[^"\\]|\\.)*"\) [\d.]+dppx)*\))?(?: (-?[\d.]+) (-?[\d.]+))?/g;
  // Chromium shows no larger cursor.
  const MAX_SIDE = 128;

  const decoded = async (base64) => {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    const image = await createImageBitmap(new Blob([bytes])).catch(async () => {
      const drawing = new Image();
      drawing.src = `data:image/svg+xml;base64,${base64}`;
      await drawing.decode();
      return drawing;
    });
    // A .cur file has a hotspot of its own.
    const isCur = bytes[0] === 0 && bytes[2] === 2;
    return [image, isCur ? [bytes[10], bytes[12]] : [0, 0]];
  };

  // Its width, height and hotspot, and RGBA in base64. Null if Chromium would not show it.
  api.cursorPixels = async (base64, density, hotspot) => {
    const [image, own] = await decoded(base64).catch(() => []);
    if (!image) return null;
    const [width, height] = [image.width, image.height].map((side) => Math.round(side / density));
    if (!width || !height || Math.max(width, height) > MAX_SIDE) return null;
    const context = new OffscreenCanvas(width, height).getContext("2d");
    context.drawImage(image, 0, 0, width, height);
    const { data } = context.getImageData(0, 0, width, height);
    const [x, y] = hotspot ?? own;
    const within = (value, side) => Math.max(0, Math.min(Math.floor(value), side - 1));
    const pixels = btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
    return [width, height, within(x, width), within(y, height), pixels];
  };

  // A CSS keyword with the images to try before it; or, over a frame, the same point in there.
  api.cursorAt = (x, y) => {
    const [element, roots] = elementAt(x, y);
    if (!element) return { keyword: "default", images: [] };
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
    const images = [...style.cursor.matchAll(IMAGE)].map(([, url, density, x, y]) => [
      url.replace(/\\(.)/g, "$1"),
      Number(density ?? 1),
      x ? [Number(x), Number(y)] : null,
    ]);
    if (keyword !== "auto") return { keyword, images };
    const editable = element.isContentEditable || TYPED_INTO.test(element.type);
    const isText = editable || (style.userSelect !== "none" && isOverText(x, y, roots));
    return { keyword: isText ? "text" : "default", images };
  };
}
