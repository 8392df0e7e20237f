// Form controls: focusing, filling, sliding and ticking.
{
  const TYPED = new Set(["email", "number", "password", "search", "tel", "text", "url"]);
  // Their editors depend on the locale, so keys cannot fill them reliably.
  const ASSIGNED = new Map(Object.entries({
    color: "#rrggbb", date: "YYYY-MM-DD", "datetime-local": "YYYY-MM-DDThh:mm", month: "YYYY-MM",
    range: "a number on its scale", time: "hh:mm", week: "YYYY-Www",
  }));
  const FIELD = "input:not([type=hidden]), textarea, select";

  const refuse = (el, why) => new api.Refusal("invalid_args", `${api.mention(el)} ${why}`);

  // The control that a label, or a component with one field inside, stands for.
  api.controlOf = (el) => {
    if (el.localName === "textarea") return api.editorIn(el) ?? el;
    if (el.matches(FIELD) || el.isContentEditable) return el;
    const labelled = el.closest("label")?.control;
    if (labelled && !el.matches("a, button, [role]")) return labelled;
    const inner = el.shadowRoot?.querySelectorAll(FIELD);
    return inner?.length === 1 ? inner[0] : el;
  };

  // The same where text is wanted, so that an editor may be named by any box around it.
  api.fieldOf = (el) => {
    const control = api.controlOf(el);
    return control.matches(FIELD) || control.isContentEditable ? control : api.editorIn(control) ?? control;
  };

  api.isTypedField = (el) => el.localName === "textarea" || (el.localName === "input" && TYPED.has(el.type));

  api.announceChange = (el, types = ["input", "change"]) => {
    for (const type of types) {
      el.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
    }
  };

  const hasFocus = (el) => {
    const active = api.activeElement();
    return api.flatContains(el, active) ||
      (el.isContentEditable && active?.isContentEditable && active.contains(el));
  };

  // Whether the focus had to move.
  api.takeFocus = (el) => {
    // An editable body is its document's active element even while another frame has the keys.
    if (window !== top && !document.hasFocus()) window.focus();
    if (hasFocus(el)) return false;
    let taker = el;
    while (taker.isContentEditable && taker.parentElement?.isContentEditable) {
      taker = taker.parentElement;
    }
    // Typing goes on after what is there, unless the page moves the caret when the focus comes.
    const isDrawn = api.isDrawnEditor(el);
    const hasCaret = typeof el.selectionStart === "number";
    if (hasCaret && !isDrawn) el.setSelectionRange(el.value.length, el.value.length);
    const wasWritable = el.matches(":read-write");
    taker.focus();
    if (wasWritable && el.disabled) {
      throw new api.Refusal("failed", `${api.mention(el)} became disabled when it got the focus`);
    }
    if (!hasFocus(el) && el !== document.body) {
      throw new api.Unmet("focused", `${api.mention(el)} does not take the keyboard focus`);
    }
    if ((el.isContentEditable && !isDrawn) || (el.localName === "input" && !hasCaret)) {
      getSelection().modify("move", "forward", "documentboundary");
    }
    return true;
  };

  const selectContent = (el) => {
    if (api.isDrawnEditor(el)) return;
    if (el.isContentEditable) getSelection().selectAllChildren(el);
    else el.select();
  };

  // Past any setter that a framework has put on the element to tell its own writes apart.
  const setValue = (el, text) => Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(el, text);

  const checkValue = (el, text) => {
    const trial = el.cloneNode();
    trial.value = text;
    const isKept = el.type === "range"
      ? text !== "" && Number(trial.value) === Number(text)
      : el.type === "color" ? trial.value === text.toLowerCase() : trial.value || !text;
    if (!isKept) throw refuse(el, `takes ${ASSIGNED.get(el.type)}`);
  };

  const assign = (el, text) => {
    checkValue(el, text);
    el.focus();
    setValue(el, text);
    api.announceChange(el);
  };

  const MAX_PRESSES = 2000;
  let slid = null;

  const slideInput = (el, text, round) => {
    if (round) {
      if (Number(el.value) !== Number(text) && el.value === slid) assign(el, text);
      for (const type of ["pointerup", "mouseup"]) el.dispatchEvent(new PointerEvent(type, { bubbles: true, composed: true }));
      return null;
    }
    checkValue(el, text);
    const near = el.cloneNode();
    near.value = text;
    if (el.step === "any" || near.value === el.value) return assign(el, text), ["", 0];
    near.stepDown();
    const isLowest = Number(near.value) === Number(text);
    if (isLowest) near.stepUp();
    el.focus();
    setValue(el, near.value);
    api.announceChange(el, ["input"]);
    slid = el.value;
    return [isLowest ? "ArrowDown" : "ArrowUp", 1];
  };

  const slideThumb = (el, text, round) => {
    const [wanted, now] = [Number(text), Number(el.ariaValueNow)];
    const [least, most] = [Number(el.ariaValueMin ?? 0), Number(el.ariaValueMax ?? 100)];
    if (!(text && wanted >= least && wanted <= most)) throw refuse(el, `takes a number from ${least} to ${most}`);
    if (!round) api.takeFocus(el);
    const step = round && Math.abs(now - slid.now) / slid.presses;
    const presses = round ? step && Math.min(Math.round(Math.abs(wanted - now) / step), MAX_PRESSES) : Number(wanted !== now);
    const isStuck = round && Math.abs(wanted - now) >= Math.abs(wanted - slid.now);
    slid = { now, presses };
    return presses && !isStuck ? [wanted > now ? "ArrowUp" : "ArrowDown", presses] : null;
  };

  // A page may keep a slider's value only as a key is let go, so real keys take it there.
  // Each round gives [key, times], or null at the end.
  api.slide = async (el, { text, round }) => {
    if (round) await api.nextFrame();
    else api.watchEffect(el);
    return (el.localName === "input" ? slideInput : slideThumb)(el, text.trim(), round);
  };

  // Gets a field ready, so that the next input replaces its content. Says what is needed next:
  // "input", or "text" to be called again with the text itself, or "slider", or nothing when "done".
  // An editor keeps a selection of its own: it needs "editor" or, if it draws its text, "drawn".
  api.prepareFill = (el, { text, length, is_number: isNumber, secret }) => {
    const isInput = el.localName === "input";
    const isAssigned = isInput && ASSIGNED.has(el.type);
    const isDrawn = api.isDrawnEditor(el);
    const isSlider = isInput ? el.type === "range" : el.role === "slider";
    if (!(isInput ? isAssigned || TYPED.has(el.type) : el.localName === "textarea" || el.isContentEditable || isDrawn || isSlider)) {
      const hint = el.localName === "select" ? ": use select" : "";
      throw refuse(el, `is not a text field${hint}`);
    }
    api.requireVisible(el);
    api.requireEnabled(el);
    if (el.readOnly || el.getAttribute("aria-readonly") === "true") {
      throw new api.Unmet("editable", `${api.mention(el)} is read-only`);
    }
    if (secret || api.isSecret(el)) api.markSecret(el);
    if (isSlider) return "slider";
    if (isAssigned) {
      if (text === undefined) return "text";
      api.watchEffect(el);
      assign(el, text.trim());
      return "done";
    }
    if (el.type === "number" && length && !isNumber) throw refuse(el, "takes only a number");
    if (el.type !== "number" && el.maxLength >= 0 && length > el.maxLength) {
      throw refuse(el, `takes at most ${el.maxLength} characters, and the text has ${length}`);
    }
    api.takeFocus(el);
    api.watchEffect(el);
    selectContent(el);
    // A script may move the focus or the caret before the text arrives.
    api.guard(["keydown", "beforeinput"], () => {
      if (!hasFocus(el)) return false;
      if (!el.isContentEditable) selectContent(el);
      return true;
    });
    if (isDrawn) return "drawn";
    return el.isContentEditable && !el.parentElement?.isContentEditable ? "editor" : "input";
  };

  api.fileKind = (el) => (el.webkitdirectory ? "folder" : el.multiple ? "several" : "one");

  let filesGiven = null;
  api.watchFiles = (el) => {
    filesGiven = new Promise((resolve) => {
      el.addEventListener("input", () => resolve(true), { once: true });
      el.addEventListener("cancel", () => resolve(el.files.length > 0), { once: true });
    });
  };
  api.filesGiven = () => filesGiven;

  api.spareFileInput = () =>
    Object.assign(document.createElement("input"), { type: "file", multiple: true });
  const describeFile = async (file) => {
    const isReadable = await file.slice(0, 1).arrayBuffer().then(() => true, () => false);
    return [file.size, file.lastModified, isReadable];
  };
  api.describeFiles = (el) => Promise.all([...el.files].map(describeFile));

  let sent = null;
  api.beginFiles = () => void (sent = { parts: [], data: new DataTransfer() });
  api.addFilePart = (text) => {
    const letters = atob(text), bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
    sent.parts.push(new Blob([bytes]));
  };
  api.endFile = (name, type, lastModified) =>
    void sent.data.items.add(new File(sent.parts.splice(0), name, { type, lastModified }));
  api.giveFiles = (el) => {
    [el.files, sent] = [sent.data.files, null];
    api.announceChange(el);
  };

  // The events of a drag from outside the window, with the files that were sent.
  api.dropFiles = (ref, [clientX, clientY], data) => {
    const [el, dataTransfer] = [api.elementOf(ref), sent.data];
    sent = null;
    if (!el) throw api.error("failed", "the element left the page");
    for (const [type, text] of Object.entries(data ?? {})) dataTransfer.setData(type, text);
    const under = api.elementAt(clientX, clientY);
    const target = under && api.flatContains(el, under) ? under : el;
    const fire = (type) => target.dispatchEvent(
      new DragEvent(type, { bubbles: true, cancelable: true, composed: true, clientX, clientY, dataTransfer }));
    fire("dragenter");
    // A page asks for a drop by cancelling this.
    const isWanted = !fire("dragover");
    fire(isWanted ? "drop" : "dragleave");
    return isWanted;
  };

  api.clearFiles = (el) => {
    el.value = "";
    api.announceChange(el);
  };

  api.isChecked = (el) => {
    if (el.matches("input:is([type=checkbox], [type=radio])")) return el.checked;
    const state = el.getAttribute("aria-checked") ?? el.getAttribute("aria-pressed");
    if (state === null && !/checkbox|radio|switch/.test(api.roleOf(el))) {
      throw refuse(el, "is not a checkbox, a radio button or a switch");
    }
    return state === "true";
  };
}
