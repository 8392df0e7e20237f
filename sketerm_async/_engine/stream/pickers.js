// A <select> opens its list in a window of its own, which no screencast shows. With the base
// appearance Chromium draws the same list inside the page, so it is lent that while it is open.
{
  const focused = () => {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  };

  api.pickerFrame = focused;

  // "frame" if the focus is inside one, which is then the one to ask; "closed" if a key must reopen
  // the list.
  api.drawPickerInPage = async () => {
    const select = focused();
    if (select?.matches("iframe, frame")) return "frame";
    if (select?.localName !== "select" || !select.matches(":open")) return null;
    if (getComputedStyle(select, "::picker(select)").appearance === "base-select") return null;

    const { width, height } = getComputedStyle(select);
    const root = select.getRootNode();
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`
      select:focus-within, select:open {
        appearance: base-select !important; white-space: nowrap; overflow: clip; align-items: center;
        width: ${width} !important; height: ${height} !important; min-width: 0; min-height: 0;
        :where(&) { padding-block: 0 }
        &::picker(select) { appearance: base-select; color: CanvasText; background: Canvas }
      }`);
    root.adoptedStyleSheets.push(sheet);
    const restore = () => {
      if (select.isConnected && select.matches(":open")) return void setTimeout(restore, 50);
      root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
    };
    // The new style closes the window.
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    try {
      select.showPicker();
    } catch {
      // A frame from another origin may not open it.
      setTimeout(restore, 1000);
      return "closed";
    }
    restore();
    return null;
  };
}
