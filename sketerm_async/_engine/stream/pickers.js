// A <select> opens its list in a window of its own, which no screencast shows. With the base
// appearance Chromium draws the same list inside the page, so it is lent that while it is open.
{
  const focused = () => {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  };

  api.pickerFrame = focused;

  const TYPING_MS = 1000;

  // In the list that is drawn, a space would choose and Tab would not, unlike in the window.
  const typeAhead = (select, signal) => {
    let [typed, last] = ["", 0];
    addEventListener("keydown", (event) => {
      if (!select.matches(":open") || event.ctrlKey || event.altKey || event.metaKey) return;
      const options = [...select.options].filter((option) => !option.matches(":disabled") && !option.hidden);
      const at = options.indexOf(focused());
      if (event.key === "Tab" && at >= 0 && !options[at].selected) {
        options[at].selected = true;
        for (const type of ["input", "change"]) select.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
      }
      if (event.timeStamp - last > TYPING_MS) typed = "";
      if ([...event.key].length > 1 || (event.key === " " && !typed)) return;
      event.preventDefault();
      [typed, last] = [typed + event.key.toLowerCase(), event.timeStamp];
      // One letter, or the same one again, goes on to the next option with it.
      const isCycling = new Set(typed).size === 1;
      const from = Math.max(at + isCycling, 0);
      [...options.slice(from), ...options.slice(0, from)]
        .find((option) => option.label.trim().toLowerCase().startsWith(isCycling ? event.key.toLowerCase() : typed))?.focus();
    }, { capture: true, signal });
  };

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
    const lent = new AbortController();
    typeAhead(select, lent.signal);
    const restore = () => {
      if (select.isConnected && select.matches(":open")) return void setTimeout(restore, 50);
      lent.abort();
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
