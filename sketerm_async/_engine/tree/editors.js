// Code editors, terminals and dropdowns that draw their own content.
//
// Such a widget takes its keys through a field that is out of sight. What a person sees and
// presses is a box around that field: its face.
{
  const MAX_CLIMB = 4;
  const ENTRY = "textarea, input:is(:not([type]), [type=text], [type=search]), [role=textbox]";
  const NOT_CONTENT = "a[href], button, label, [role=listbox], [role=dialog], [role=alert], [aria-live]";
  const GUTTER_WIDTH = 80;

  const isOutOfSight = (el) => {
    const { width, height } = el.getBoundingClientRect();
    const style = getComputedStyle(el);
    const parent = api.flatParent(el);
    return width <= 2 || height <= 2 || style.opacity === "0" || Number(style.zIndex) < 0 ||
      (parent.clientHeight === 0 && getComputedStyle(parent).overflow === "hidden");
  };

  api.faceOf = (el) => {
    const isEntry = (el.editContext || (el.matches(ENTRY) && !el.isContentEditable)) && !api.isAriaHidden(el);
    if (!isEntry || !el.checkVisibility({ visibilityProperty: true })) return null;
    if (!isOutOfSight(el)) return el.editContext ? el : null;
    let up = api.flatParent(el);
    for (let climbed = 0; up && up !== document.body && climbed < MAX_CLIMB; climbed++) {
      const { width, height } = up.getBoundingClientRect();
      if (width >= 20 && height >= 10) return up;
      up = api.flatParent(up);
    }
    return null;
  };

  // Whether the text of this field is somewhere else than in the field.
  api.isDrawnEditor = (el) => el.localName !== "input" && Boolean(api.faceOf(el));

  // The one editor that a wrapper holds, or that has taken the place of a hidden <textarea>.
  api.editorIn = (el) => {
    const isReplaced = el.localName === "textarea" && !el.checkVisibility();
    const wrapper = isReplaced ? el.nextElementSibling : el;
    if (!wrapper || wrapper === document.body) return null;
    const editors = [...wrapper.querySelectorAll(`${ENTRY}, [contenteditable]`)].filter((inner) =>
      api.isDrawnEditor(inner) ||
      (inner.isContentEditable && !inner.parentElement.isContentEditable && api.isVisible(inner)));
    return editors.length === 1 ? editors[0] : null;
  };

  const blockAround = (node, face) => {
    let el = node.parentElement;
    while (el !== face && api.styleOf(el).display.startsWith("inline")) el = el.parentElement;
    return el;
  };

  // The text that an editor has drawn, and the elements that hold it or number its lines.
  // Lines are placed absolutely and in any order, so an empty one shows only as a gap.
  api.drawnBy = (field) => {
    const face = api.faceOf(field);
    if (face === field) return { text: api.linesOf(field) || field.editContext.text, elements: [] };
    const blocks = new Set();
    const texts = document.createTreeWalker(face, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) blocks.add(blockAround(texts.currentNode, face));
    const elements = [...blocks].filter((el) => el !== field && !el.contains(field) &&
      el.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
      getComputedStyle(el).whiteSpace !== "normal" && !face.contains(el.closest(NOT_CONTENT)));
    const lines = elements
      .map((el) => ({ el, text: api.linesOf(el), box: el.getBoundingClientRect() }))
      .filter(({ el, text, box }) =>
        text.trim() && box.height && Math.max(box.width, el.parentElement.clientWidth) >= GUTTER_WIDTH)
      .sort((a, b) => a.box.top - b.box.top);
    const height = Math.min(...lines.map(({ box }) => box.height));
    const text = lines.map(({ text, box }, at) => {
      const skipped = at ? Math.round((box.top - lines[at - 1].box.bottom) / height) : -1;
      return "\n".repeat(Math.max(0, skipped + 1)) + text.trimEnd();
    }).join("");
    return { text, elements };
  };

  // A long document is drawn only near the window, with empty blocks in place of the rest.
  // A terminal's field says that it has one line: no keys would bring out more than is drawn.
  api.isPartlyDrawn = (el) =>
    (api.isDrawnEditor(el) && api.faceOf(el) !== el && el.getAttribute("aria-multiline") !== "false") || (el.isContentEditable &&
      [...el.children].some((child) => !child.firstChild && child.localName === "div" && child.style.height));

  // These two hand the editor a clipboard of its own, and leave the browser's alone.
  const clipboardEvent = (type, clipboardData) =>
    new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });

  // Whether the editor took it. Pasted text is neither indented nor completed, as typed text is.
  api.pasteInto = (el, text) => {
    const data = new DataTransfer();
    data.setData("text/plain", text);
    return !el.dispatchEvent(clipboardEvent("paste", data));
  };

  api.copyFrom = (el) => {
    const data = new DataTransfer();
    el.dispatchEvent(clipboardEvent("copy", data));
    // An editor may instead select the text in its field, for the browser to copy.
    const text = data.types.includes("text/plain") ? data.getData("text/plain") : el.value;
    return text?.replaceAll("\r\n", "\n").toWellFormed() ?? null;
  };

  api.selectAllChord = () => (/Mac/.test(navigator.platform) ? "Meta+a" : "Control+a");
}
