// One try at an operation on what a locator matches. `_wire/driver.py` decides what comes next.
{
  const MAX_CANDIDATES = 10;
  // Some changes mutate nothing, or happen in a shadow root or another frame.
  const RECHECK_MS = 100;
  const CARET_MS = 20;
  const SCROLL_FRAMES = 40;

  const candidate = (el) => {
    const row = el.parentElement?.closest("li, tr, form, dialog, nav, [role=row], [role=listitem]");
    return api.mention(el) + (row ? ` in ${api.mention(row)}` : "");
  };

  const isDropdown = (el) => /combobox|listbox/.test(api.roleOf(el)) || el.hasAttribute("aria-haspopup");

  const isChosen = (option) => option.matches("[aria-selected=true], [aria-checked=true]");

  // A list that stays open may show a choice only by a tick.
  let marksBefore = "";
  const marksOf = (option) => api.flatElements(option).map((el) => Number(api.isVisible(el)) + (el.checked ?? "")).join();

  // What has come under a resting pointer has been entered, but has seen no move.
  let aimedAt = null;
  const needsNudge = (point) => {
    const under = [...document.querySelectorAll(":hover")].at(-1);
    const isNew = Boolean(aimedAt && under) && under !== aimedAt;
    aimedAt = document.elementFromPoint(...point);
    return isNew && under !== aimedAt;
  };

  const press = async (el, op, isCurrent) => {
    if (el.matches("select option") && !api.isVisible(el) && api.isVisible(el.closest("select"))) {
      throw new api.Refusal("invalid_args", `${api.mention(el)} is in a dropdown: use select on that`);
    }
    api.requireVisible(el);
    if (op.enabled && !op.force) api.requireEnabled(el);
    const isWanted = api.untilDropped();
    const point = await api.aim(el, op);
    if (op.guarded && isWanted()) api.guardPress(el, isCurrent);
    return { point, nudge: needsNudge(point) };
  };

  const ON_ALL = {
    count: (elements) => elements.length,
    texts: (elements) => elements.map(api.innerText),
    read_all: (elements, op) => Promise.all(elements.map((el) => api.factOf(el, op))),
    ids: (elements) => elements.map(api.refOf),
    candidates: (elements) => elements.slice(0, MAX_CANDIDATES).map(candidate),
    collect: (elements, op) => api.collectRows(elements, op),
  };

  const ON_ONE = {
    attached: () => ({}),
    expect: async (el, { state }) => {
      if (state === "enabled") api.requireEnabled(el);
      if (state === "steady") await api.requireSteady(el);
      if (state === "disabled" && api.isEnabled(el)) throw new api.Unmet(state, `${api.mention(el)} is enabled`);
      if (state === "editable" && !api.isEditable(el)) throw new api.Unmet(state, `${api.mention(el)} is not editable`);
      if (state === "visible" && !api.isVisible(el)) {
        throw new api.Unmet("visible", `${api.mention(el)} is not visible`);
      }
      return {};
    },
    // Enough to find the element in a tree that knows nothing of our refs.
    identify: (el, { by_role: byRole }) => {
      const role = byRole && api.roleOf(el);
      if (!role) return {};
      const peers = api.locate([{ by: "role", role }]).elements;
      return { value: { role, index: peers.indexOf(el), count: peers.length } };
    },
    visible: (el) => ({ value: api.isVisible(el) }),
    text: (el) => ({ value: api.innerText(el) }),
    read: async (el, op) => ({ value: await api.factOf(el, op) }),
    attribute: (el, { name }) => ({ value: el.getAttribute(name)?.toWellFormed() ?? null }),
    enabled: (el) => ({ value: !api.isDisabled(el) }),
    checked: (el) => ({ value: api.isChecked(api.controlOf(el)) }),
    value: (el) => {
      const field = api.fieldOf(el);
      const value = api.heldBy(field);
      if (value === null) throw new api.Refusal("invalid_args", `${api.mention(el)} is not a field`);
      return { value, select_all: api.isPartlyDrawn(field) ? api.selectAllChord() : "" };
    },
    box: (el) => {
      const { left, top, right, bottom } = api.boundsOf(el);
      return { value: api.isVisible(el) ? [[left, top], [right, bottom]] : null };
    },
    reveal: (el) => {
      // An empty marker at a list's end has a place, though it does not show.
      const [surface] = !api.isVisible(el) && el.getClientRects().length ? [el] : api.requireVisible(el);
      if (window === top && surface.localName !== "area") surface.scrollIntoViewIfNeeded();
      else api.reveal(surface);
      return {};
    },
    scroll: async (el, op) => {
      const isRoot = el === document.documentElement;
      if (!isRoot) api.requireVisible(el);
      const axis = api.axisOf(op);
      const box = op.main ? api.mainScroller(el, axis) : api.scrollerOf(el, axis);
      const isWindow = box === document.scrollingElement;
      return { value: { ...(await api.scrollBox(box, op)), is_window: isWindow && window === top } };
    },
    rows: async (el, { to }) => ({ value: await api.rowsOf(el, to) }),
    scroll_back: () => api.scrollBack().then(() => ({})),
    point: press,
    // The same, in the element's own frame. A zone may lie under a layer that shows during a drag.
    drop_point: async (el, { position }) => ({ value: await api.aim(el, { position, force: true }) }),
    focus: async (el, { watch }) => {
      // A box that takes keys itself keeps them, though it may hold an editor.
      const control = el.tabIndex >= 0 ? api.controlOf(el) : api.fieldOf(el);
      api.requireEnabled(control);
      // One with no area can still have the focus.
      if (!control.checkVisibility({ visibilityProperty: true })) api.requireVisible(control);
      api.isSecret(control);
      // An input mask places the caret a moment after the focus comes.
      if (api.takeFocus(control) && watch) await new Promise((resolve) => setTimeout(resolve, CARET_MS));
      return watch ? ON_ONE.watch(control) : {};
    },
    blur: (el) => (api.controlOf(el).blur(), {}),
    select_text: (el) => {
      const field = api.controlOf(el);
      api.requireVisible(field);
      field.focus();
      if (field.matches("input, textarea")) field.select();
      else getSelection().selectAllChildren(field);
      return {};
    },
    // Says whether typing here can be checked. A terminal need not show what it is sent.
    watch: (el) => {
      const isTyped = (el.isContentEditable || api.isTypedField(el)) && !api.isDrawnEditor(el);
      if (isTyped) api.watchEffect(el);
      return { value: isTyped };
    },
    // An editor takes in a new selection when it next draws.
    drawn: () => api.nextFrame().then(() => ({})),
    fill: (el, op) => ({ value: api.prepareFill(api.fieldOf(el), op), select_all: api.selectAllChord() }),
    slider: (el, op) => api.slide(api.fieldOf(el), op).then((value) => ({ value })),
    paste: (el, { text }) => ({ value: api.pasteInto(api.fieldOf(el), text) }),
    copy: (el) => ({ value: api.copyFrom(api.fieldOf(el)) }),
    effect: async (el) => ({ value: await api.effectOn(api.fieldOf(el)) }),
    commit: (el) => (api.announceChange(api.controlOf(el), ["change"]), {}),
    kind: (el) => {
      const control = api.controlOf(el);
      if (control.localName === "select") return { value: "select" };
      return { value: isDropdown(control) && !control.matches("input, textarea") ? "dropdown" : "field" };
    },
    // Points at the control unless it is in the wanted state already.
    check: (el, op, isCurrent) => {
      const control = api.controlOf(el);
      if (api.isChecked(control) === op.checked) return {};
      if (!op.checked && api.roleOf(control) === "radio") {
        throw new api.Refusal("invalid_args", "a radio button is unchecked by checking another");
      }
      return press(control, op, isCurrent);
    },
    // Chooses in a <select>. For a dropdown made from roles, says whether it is open.
    select: async (el, { choices }) => {
      const control = api.controlOf(el);
      if (control.localName === "select") return { value: "done", label: api.selectOptions(control, choices) };
      if (!isDropdown(control)) {
        throw new api.Refusal("invalid_args", `${api.mention(el)} is not a select or a dropdown`);
      }
      if (!choices.length) throw new api.Refusal("invalid_args", "name the option to choose");
      // It may be about to close, after the last choice.
      if (api.isOpen(control)) await api.nextFrame();
      return { value: api.isOpen(control) ? "open" : "closed" };
    },
    has_option: async (el, op) => (await api.findOption(api.controlOf(el), op.choices[0]), {}),
    // The field in which an open dropdown is searched, if it has the focus. Gives its text, selected.
    search_field: (el) => {
      const field = api.activeElement();
      const isSearch = field?.matches("input:read-write") && api.isTypedField(field) && field.type !== "password";
      return { value: isSearch && api.belongsTo(api.controlOf(el), field) ? (field.select(), field.value) : null };
    },
    // Points at an option, unless a click would take it out of the selection.
    option: async (el, op, isCurrent) => {
      const control = api.controlOf(el);
      const option = await api.findOption(control, op.choices[0]);
      // A list that draws only some options takes no pointer while it scrolls.
      option.scrollIntoView({ block: "nearest", behavior: "instant" });
      for (let frames = 0; frames < SCROLL_FRAMES && getComputedStyle(option).pointerEvents === "none"; frames++) await api.nextFrame();
      if (isChosen(option) && option.closest("[aria-multiselectable=true]")) return {};
      const aimed = await press(option, op, isCurrent);
      api.watchEffect(control, true);
      marksBefore = marksOf(option);
      return { ...aimed, label: api.nameOf(option), value: api.refOf(option) };
    },
    // Whether an option that was clicked still stands there, not chosen.
    is_offered: (el, { option }) => {
      const shown = api.elementOf(option);
      return { value: Boolean(shown) && api.isVisible(shown) && !isChosen(shown) && marksOf(shown) === marksBefore };
    },
    // The file input itself, which is often hidden, if there is one.
    file_input: (el) => {
      const control = api.controlOf(el);
      if (!control.matches("input[type=file]")) return {};
      api.requireEnabled(control);
      return { value: api.refOf(control) };
    },
  };

  const perform = async (steps, op, alone) => {
    const { elements, frames } = api.locate(steps);
    if (steps[0]?.by === "refs" && op.pinned && !api.locate([steps[0]]).elements.length) {
      return { error: "stale" };
    }
    if (frames && !alone) return { frames };
    if (op.op in ON_ALL) return { value: await ON_ALL[op.op](elements, op), frames };
    if (!elements.length) return { check: "attached", why: "no element matches", frames };
    if (elements.length > 1) {
      const candidates = ON_ALL.candidates(elements);
      return { error: "ambiguous_match", value: elements.length, candidates };
    }
    const [el] = elements;
    const ref = api.refOf(el);
    if (op.op === "identify") api.watchRowOf(el);
    // Named first: the action may change it or take it away.
    const target = api.mention(el);
    return { target, ref, ...(await ON_ONE[op.op](el, op, () => api.elementOf(ref) === el)) };
  };

  // Unless `alone`, a chain that meets a frame answers {frames: true} and does nothing.
  api.attempt = (steps, op, alone) =>
    perform(steps, op, alone).catch((error) => {
      if (error instanceof api.Refusal || error instanceof api.Unmet) return error.answer;
      throw error;
    });

  // Resolves when another try is worth it, and at most once a frame.
  api.changed = async () => {
    let observer;
    await new Promise((resolve) => {
      observer = new MutationObserver(resolve);
      observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
      setTimeout(resolve, RECHECK_MS);
    }).finally(() => observer.disconnect());
    await api.nextFrame();
  };
}
