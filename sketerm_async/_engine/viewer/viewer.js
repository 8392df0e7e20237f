// What Chromium draws outside the page, and a person at the viewer is therefore shown another way.
{
  const PICKED = /^(date|datetime-local|month|week|time|color)$/;
  const TYPED_INTO = /^(text|search|url|tel|email|password|number|textarea)$/;
  const MAX_OPTIONS = 100;
  let field = null;
  let bars = [];

  const focused = () => {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  };
  api.viewerFocus = focused;

  api.viewerField = () => {
    field = focused();
    if (field?.matches("iframe, frame")) return "frame";
    const takesText = Boolean(field?.isContentEditable || (TYPED_INTO.test(field?.type) && !field.readOnly));
    if (field?.localName !== "input") return { takes_text: takesText };
    const { type, value, min, max, step } = field;
    if (PICKED.test(type) && field.matches(":open")) {
      return { takes_text: false, picker: { type, value, min, max, step } };
    }
    const typed = value.toLowerCase();
    const options = [...(takesText && type !== "password" ? (field.list?.options ?? []) : [])]
      .filter((option) => !option.disabled && option.value && option.value !== value)
      .filter((option) => `${option.value}\n${option.label}`.toLowerCase().includes(typed))
      .slice(0, MAX_OPTIONS)
      .map((option) => [option.value.toWellFormed(), option.label.toWellFormed()]);
    return { takes_text: takesText, picker: options.length ? { type: "list", options } : null };
  };

  api.viewerChooses = (value) => {
    if (field?.localName !== "input" || !field.isConnected) return false;
    field.value = value;
    for (const type of ["input", "change"]) {
      field.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
    }
    return true;
  };

  // Those of the window, and of the boxes under a point. Each is its track, and its thumb as shares.
  api.scrollbars = (x, y) => {
    const root = document.scrollingElement ?? document.documentElement;
    const boxes = new Set(root ? [root] : []);
    let under = document.elementFromPoint(x, y);
    for (let inner; (inner = under?.shadowRoot?.elementFromPoint(x, y)) && inner !== under; ) under = inner;
    for (; under; under = under.parentElement ?? under.getRootNode().host) boxes.add(under);
    bars = [...boxes].flatMap((box) => {
      const style = getComputedStyle(box);
      const { left, top, width, height } =
        box === root ? new DOMRect(0, 0, innerWidth, innerHeight) : box.getBoundingClientRect();
      return [["y", "Height", "Top"], ["x", "Width", "Left"]].flatMap(([axis, size, edge]) => {
        const overflow = style[`overflow${axis.toUpperCase()}`];
        const scrolls = box === root ? !/hidden|clip/.test(overflow) : /auto|scroll/.test(overflow);
        const shown = box[`client${size}`], whole = box[`scroll${size}`];
        if (!scrolls || style.scrollbarWidth === "none" || whole <= shown + 1) return [];
        const at = box[`scroll${edge}`] / (whole - shown);
        const facts = { axis, box: [left, top, width, height].map(Math.round), share: shown / whole };
        return [{ box, edge, room: whole - shown, facts: { ...facts, at: at < 0 ? 1 + at : at } }];
      });
    });
    return bars.map((bar) => bar.facts);
  };

  api.dragScrollbar = (index, to) => {
    const bar = bars[index];
    bar?.box.scrollTo({ [bar.edge.toLowerCase()]: to * bar.room, behavior: "instant" });
  };
}
