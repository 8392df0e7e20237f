// Form controls: focusing, filling, choosing and ticking.
{
  const MAX_LISTED = 50;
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

  const assign = (el, text) => {
    const trial = el.cloneNode();
    trial.value = text;
    const isKept = el.type === "range"
      ? text !== "" && Number(trial.value) === Number(text)
      : el.type === "color" ? trial.value === text.toLowerCase() : trial.value || !text;
    if (!isKept) throw refuse(el, `takes ${ASSIGNED.get(el.type)}`);
    el.focus();
    // Past any setter that a framework has put on the element to tell its own writes apart.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(el, text);
    api.announceChange(el);
  };

  // Gets a field ready, so that the next input replaces its content. Says what is needed next:
  // "input", or "text" to be called again with the text itself, or nothing when "done". An editor
  // keeps a selection of its own: it needs "editor" or, if it draws its text, "drawn".
  api.prepareFill = (el, { text, length, is_number: isNumber, secret }) => {
    const isInput = el.localName === "input";
    const isAssigned = isInput && ASSIGNED.has(el.type);
    const isDrawn = api.isDrawnEditor(el);
    if (!(isInput ? isAssigned || TYPED.has(el.type) : el.localName === "textarea" || el.isContentEditable || isDrawn)) {
      const hint = el.localName === "select" ? ": use select" : "";
      throw refuse(el, `is not a text field${hint}`);
    }
    api.requireVisible(el);
    api.requireEnabled(el);
    if (el.readOnly || el.getAttribute("aria-readonly") === "true") {
      throw new api.Unmet("editable", `${api.mention(el)} is read-only`);
    }
    if (secret || api.isSecret(el)) api.markSecret(el);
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

  api.clearFiles = (el) => {
    el.value = "";
    api.announceChange(el);
  };

  const labelOf = (option) =>
    option.localName === "option" ? api.normalize(option.label) : api.nameOf(option) || api.textOf(option);
  const valueOf = (option) => option.value ?? option.getAttribute("value");

  const listed = (options) => {
    const lines = options.slice(0, MAX_LISTED).map((option) => {
      const [label, value] = [labelOf(option), valueOf(option)];
      const shown = JSON.stringify(label);
      return typeof value === "string" && value !== label
        ? `${shown} (value ${JSON.stringify(value)})`
        : shown;
    });
    if (options.length > MAX_LISTED) lines.push(`and ${options.length - MAX_LISTED} more`);
    return lines;
  };

  // The tests that find an option, best first. Within one, two different options are a tie.
  const testsFor = ({ by, text, index }) => {
    if (by === "index") return [(_, at) => at === index];
    const wanted = api.normalize(text);
    const lower = wanted.toLowerCase();
    const isLabel = (option) => by !== "value" && labelOf(option) === wanted;
    const isValue = (option) => by !== "label" && valueOf(option) === text;
    const labels = (test) => (option) => test(labelOf(option).toLowerCase());
    const values = (test) => (option) => test(String(valueOf(option) ?? "").toLowerCase());
    const whole = (found) => found === lower;
    if (by === "loose") {
      const ways = [whole, (found) => found.startsWith(lower), (found) => found.includes(lower)];
      return [(option) => isLabel(option) || isValue(option), ...ways.map(labels), ...ways.map(values)];
    }
    return [(option) => isLabel(option) || isValue(option), ...(by === "value" ? [] : [labels(whole)])];
  };

  const choose = (el, options, choice) => {
    const asked = choice.by === "index" ? `at index ${choice.index}` : JSON.stringify(choice.text);
    const choices = () => `The choices are: ${listed(options).join(", ") || "none"}`;
    for (const test of testsFor(choice)) {
      const found = options.filter(test);
      // A list of countries may repeat the common ones at its top.
      if (new Set(found.map((option) => valueOf(option) ?? option)).size > 1) {
        const why = `${asked} means several options of ${api.mention(el)}: ` +
          `give label=, value= or index=. ${choices()}`;
        throw new api.Refusal("ambiguous_match", why, listed(found));
      }
      if (!found.length) continue;
      if (api.isDisabled(found[0])) throw new api.Unmet("enabled", `option ${asked} is not enabled`);
      return found[0];
    }
    throw new api.Unmet("option", `no option matches ${asked} in ${api.mention(el)}. ${choices()}`);
  };

  api.selectOptions = (el, choices) => {
    api.requireVisible(el);
    api.requireEnabled(el);
    if (!el.multiple && choices.length !== 1) throw refuse(el, "takes exactly one option");
    const options = [...el.options];
    const chosen = choices.map((choice) => choose(el, options, choice));
    el.focus();
    api.watchEffect(el, true);
    if (el.multiple) for (const option of options) option.selected = chosen.includes(option);
    else el.selectedIndex = chosen[0].index;
    const labels = Array.from(el.selectedOptions, labelOf).join(", ");
    api.announceChange(el);
    return labels;
  };

  // A list of no size is for screen readers. What people click lies beside it, and has no role.
  const standIns = (list) => {
    if (list.offsetHeight || !list.checkVisibility() || list.parentElement === document.body) return [];
    const isPointed = (el) => getComputedStyle(el).cursor === "pointer";
    return api.flatElements(list.parentElement)
      .filter((el) => isPointed(el) && !isPointed(api.flatParent(el)) && api.isVisible(el) && api.textOf(el));
  };

  // The options on screen of a dropdown made from ARIA roles.
  api.shownOptions = (el) => {
    const ids = `${el.getAttribute("aria-controls") ?? ""} ${el.getAttribute("aria-owns") ?? ""}`;
    const named = ids.split(/\s+/).map((id) => el.getRootNode().getElementById(id)).filter(Boolean);
    const within = (scopes) => api.locate([{ by: "role", role: "option" }], scopes).elements
      .filter((option) => option.localName !== "option" && api.isVisible(option));
    const own = within([el, ...named]);
    // Without a link to its list, an open dropdown's options may be anywhere in the document.
    const isClosed = el.getAttribute("aria-expanded") === "false";
    if (own.length || isClosed) return own;
    return named.length ? named.flatMap(standIns) : within([document]);
  };

  api.shownOption = (el, choice) => choose(el, api.shownOptions(el), choice);

  api.isChecked = (el) => {
    if (el.matches("input:is([type=checkbox], [type=radio])")) return el.checked;
    const state = el.getAttribute("aria-checked") ?? el.getAttribute("aria-pressed");
    if (state === null && !/checkbox|radio|switch/.test(api.roleOf(el))) {
      throw refuse(el, "is not a checkbox, a radio button or a switch");
    }
    return state === "true";
  };
}
