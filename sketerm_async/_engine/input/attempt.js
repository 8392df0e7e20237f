// One try at an operation on what a locator matches. `_wire/driver.py` decides what comes next.
{
  const MAX_CANDIDATES = 10;
  // Some changes mutate nothing, or happen in a shadow root or another frame.
  const RECHECK_MS = 100;

  const innerText = (el) =>
    el.innerText === undefined || [el, ...el.querySelectorAll("*")].some((one) => one.shadowRoot || one.localName === "slot")
      ? api.textOf(el)
      : el.innerText.toWellFormed();

  const candidate = (el) => {
    const row = el.parentElement?.closest("li, tr, form, dialog, nav, [role=row], [role=listitem]");
    return api.mention(el) + (row ? ` in ${api.mention(row)}` : "");
  };

  const isDropdown = (el) => /combobox|listbox/.test(api.roleOf(el)) || el.hasAttribute("aria-haspopup");

  const press = async (el, op, isCurrent) => {
    if (el.matches("select option") && !api.isVisible(el) && api.isVisible(el.closest("select"))) {
      throw new api.Refusal("invalid_args", `${api.mention(el)} is in a dropdown: use select on that`);
    }
    api.requireVisible(el);
    if (op.enabled && !op.force) api.requireEnabled(el);
    const isWanted = api.untilDropped();
    const point = await api.aim(el, op);
    if (op.guarded && isWanted()) api.guardPress(el, isCurrent);
    return { point };
  };

  const ON_ALL = {
    count: (elements) => elements.length,
    texts: (elements) => elements.map(innerText),
    candidates: (elements) => elements.slice(0, MAX_CANDIDATES).map(candidate),
    collect: (elements, op) => api.collectRows(elements, op),
  };

  const ON_ONE = {
    attached: () => ({}),
    expect: (el, { state }) => {
      if (state === "enabled") api.requireEnabled(el);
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
    text: (el) => ({ value: innerText(el) }),
    attribute: (el, { name }) => ({ value: el.getAttribute(name)?.toWellFormed() ?? null }),
    enabled: (el) => ({ value: !api.isDisabled(el) }),
    checked: (el) => ({ value: api.isChecked(api.controlOf(el)) }),
    value: (el) => {
      const field = api.controlOf(el);
      // An emptied editor keeps one line break, to hold the caret.
      const value = field.isContentEditable ? field.innerText.replace(/^\n$/, "") : field.value;
      if (typeof value === "string") return { value: value.toWellFormed() };
      throw new api.Refusal("invalid_args", `${api.mention(el)} is not a field`);
    },
    box: (el) => {
      const { left, top, right, bottom } = el.getBoundingClientRect();
      return { value: api.isVisible(el) ? [[left, top], [right, bottom]] : null };
    },
    reveal: (el) => {
      const [surface] = api.requireVisible(el);
      if (window === top && surface.scrollIntoViewIfNeeded) surface.scrollIntoViewIfNeeded();
      else api.reveal(surface);
      return {};
    },
    scroll: async (el, op) => {
      api.requireVisible(el);
      return { value: await api.scrollBox(api.scrollerOf(el), op) };
    },
    point: press,
    focus: (el) => {
      const control = api.controlOf(el);
      api.requireEnabled(control);
      if (!api.isVisible(control)) api.requireVisible(control);
      api.isSecret(control);
      api.takeFocus(control);
      return {};
    },
    fill: (el, op) => ({ value: api.prepareFill(api.controlOf(el), op) }),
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
    select: (el, { choices }) => {
      const control = api.controlOf(el);
      if (control.localName === "select") return api.selectOptions(control, choices), { value: "done" };
      if (!isDropdown(control)) {
        throw new api.Refusal("invalid_args", `${api.mention(el)} is not a select or a dropdown`);
      }
      if (!choices.length) throw new api.Refusal("invalid_args", "name the option to choose");
      return { value: api.shownOptions(control).length ? "open" : "closed" };
    },
    option: (el, op, isCurrent) =>
      press(api.shownOption(api.controlOf(el), op.choices[0]), op, isCurrent),
    // The file input itself, which is often hidden, if there is one.
    file_input: (el) => {
      const control = api.controlOf(el);
      if (!control.matches("input[type=file]")) return {};
      api.requireEnabled(control);
      return { value: { ref: api.refOf(control), multiple: control.multiple } };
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

  const positionOf = (box) => ({
    x: Math.round(box.scrollLeft),
    y: Math.round(box.scrollTop),
    max_y: box.scrollHeight - box.clientHeight,
    viewport: box.clientHeight,
  });

  api.viewportCentre = () => [innerWidth >> 1, innerHeight >> 1];

  api.scrollPosition = () => positionOf(api.scrollerOf(null));

  // The page gets a frame afterwards, in which its scroll handlers run.
  api.scrollBox = async (box, { dx = 0, dy = 0, to }) => {
    box ??= api.scrollerOf(null);
    const before = positionOf(box);
    const page = 0.9 * box.clientHeight;
    const top = { top: -box.scrollHeight, bottom: box.scrollHeight, page_up: -page, page_down: page };
    box.scrollBy({ left: to ? 0 : dx, top: to ? top[to] : dy, behavior: "instant" });
    await api.nextFrame();
    return { before, after: positionOf(box) };
  };

  // The window's position once a turn of the wheel has played out.
  api.scrollRest = async () => {
    let still = 0;
    const moved = () => (still = 0);
    addEventListener("scroll", moved, true);
    for (let frames = 0; still++ < 2 && frames < 60; frames++) await api.nextFrame();
    removeEventListener("scroll", moved, true);
    return api.scrollPosition();
  };
}
