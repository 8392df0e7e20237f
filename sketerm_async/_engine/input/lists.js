// Choosing in a <select>, and in dropdowns that are made from other elements.
{
  const MAX_LISTED = 50;
  const SCAN_MS = 2500;
  const LIST = "[role=listbox], [role=menu]";

  const refuse = (el, why) => new api.Refusal("invalid_args", `${api.mention(el)} ${why}`);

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

  const listedLabels = (labels) => [
    ...[...labels].slice(0, MAX_LISTED).map((label) => JSON.stringify(label)),
    ...(labels.size > MAX_LISTED ? [`and ${labels.size - MAX_LISTED} more`] : []),
  ];

  // The tests that find an option, best first. Within one, two different options are a tie.
  const testsFor = ({ by, text, index }) => {
    if (by === "index") return [(_, at) => at === index];
    const wanted = api.normalize(text);
    const lower = wanted.toLowerCase();
    // A highlighted option's name may have a tip from the style sheet after its text.
    const isLabel = (option) => by !== "value" &&
      (labelOf(option) === wanted || (option.localName !== "option" && api.textOf(option) === wanted));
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

  // `passed` are the labels of a list that has scrolled through more than it holds at once.
  const choose = (el, options, choice, passed = null) => {
    const asked = choice.by === "index" ? `at index ${choice.index}` : JSON.stringify(choice.text);
    const choices = () => `The choices are: ${(passed ? listedLabels(passed) : listed(options)).join(", ") || "none"}`;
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
    if (!el.multiple && choices.length > 1) throw refuse(el, "takes only one option");
    const options = [...el.options];
    const chosen = choices.map((choice) => choose(el, options, choice));
    el.focus();
    api.watchEffect(el, true);
    if (el.multiple) for (const option of options) option.selected = chosen.includes(option);
    else el.selectedIndex = chosen[0]?.index ?? -1;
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

  const listsOf = (el) => `${el.getAttribute("aria-controls") ?? ""} ${el.getAttribute("aria-owns") ?? ""}`
    .split(/\s+/).map((id) => el.getRootNode().getElementById(id)).filter(Boolean);

  const withRole = (role, scopes) => api.locate([{ by: "role", role }], scopes).elements
    .filter((option) => option.localName !== "option" && api.isVisible(option));

  // Some dropdowns show what is chosen as the options of another list, before the one that opens.
  const withoutChosenOnes = (el, options) => {
    const lists = [...Map.groupBy(options, (option) => option.closest(LIST))];
    const isShowcase = ([list, group], at) => (at < lists.length - 1 || el.ariaExpanded === "false") &&
      el.contains(list) && group.every((option) => option.ariaSelected === "true");
    return lists.flatMap((list, at) => (isShowcase(list, at) ? [] : list[1]));
  };

  // The options of other lists, which were on screen before this one opened.
  let others = new Set();

  const shownOptions = (el) => {
    const named = listsOf(el);
    const scopes = [el, ...named];
    const own = withoutChosenOnes(el, withRole("option", scopes));
    if (own.length || el.ariaExpanded === "false") return own;
    const lists = scopes.flatMap((scope) => [scope, ...scope.querySelectorAll(LIST)]).filter((list) => list.matches(LIST));
    for (const role of ["menuitem", "menuitemradio", "menuitemcheckbox", "link"]) {
      const items = lists.length ? withRole(role, lists) : [];
      if (items.length) return items;
    }
    // Without a link to its list, an open dropdown's options may be anywhere in the document.
    return named.length ? named.flatMap(standIns) : withRole("option", [document]).filter((option) => !others.has(option));
  };

  let scan = null;

  api.isOpen = (el) => {
    scan = null;
    others = new Set(el.ariaExpanded === "true" ? [] : withRole("option", [document]));
    return shownOptions(el).length > 0;
  };

  api.belongsTo = (el, field) =>
    api.flatContains(el, field) ||
    listsOf(el).some(({ parentElement: box }) => box !== document.body && box?.contains(field)) ||
    listsOf(field).some((list) => listsOf(el).includes(list));

  // A long list draws only the options in view, so it is scrolled through once, from its top.
  api.findOption = async (el, choice) => {
    const until = performance.now() + SCAN_MS;
    for (;;) {
      const options = shownOptions(el);
      if (scan?.el === el) for (const option of options) scan.labels.add(labelOf(option));
      try {
        return choose(el, options, choice, scan?.el === el && scan.labels.size > options.length ? scan.labels : null);
      } catch (error) {
        const box = options.length && api.scrollerOf(api.flatParent(options.at(-1)), "y");
        if (error.answer?.check !== "option" || !box || box === document.scrollingElement) throw error;
        const isWindowed = options.reduce((sum, option) => sum + option.offsetHeight, 0) < 0.7 * box.scrollHeight;
        if (scan?.el === el ? api.scrollRoom(box).below < 1 : !isWindowed) throw error;
        if (performance.now() > until) {
          throw new api.Unmet("option", `${JSON.stringify(choice.text)} is not among the first ${scan.labels.size} options of ${api.mention(el)}`);
        }
        const top = scan?.el === el ? box.scrollTop + 0.9 * box.clientHeight : 0;
        if (scan?.el !== el) scan = { el, labels: new Set() };
        box.scrollTo({ top, behavior: "instant" });
        await api.nextFrame();
        await api.nextFrame();
      }
    }
  };
}
