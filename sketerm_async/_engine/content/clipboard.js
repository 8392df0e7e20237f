// Reading the clipboard by having it pasted, for which no page needs leave to read it.
{
  let catching = null;

  // Until `pastedText`, a paste and the key that brings it stop here. True if a frame has the focus.
  api.catchPaste = () => {
    catching?.stop.abort();
    const mine = (catching = { stop: new AbortController(), text: null });
    const signal = AbortSignal.any([mine.stop.signal, AbortSignal.timeout(10_000)]);
    addEventListener("keydown", (event) => event.stopImmediatePropagation(), { capture: true, signal });
    addEventListener("paste", (event) => {
      mine.text = event.clipboardData.getData("text/plain").toWellFormed();
      event.preventDefault();
      event.stopImmediatePropagation();
    }, { capture: true, signal });
    return Boolean(api.activeElement()?.matches("iframe, frame"));
  };

  api.pastedText = () => {
    catching?.stop.abort();
    return catching?.text ?? null;
  };
}
