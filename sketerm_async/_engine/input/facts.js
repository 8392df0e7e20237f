// What can be asked about an element, for a locator's questions and for assertions.
{
  const READ_ONLY_ROLES = /^(checkbox|combobox|grid|gridcell|listbox|radiogroup|searchbox|slider|spinbutton|switch|textbox|treegrid)$/;

  const refuse = (el, why) => new api.Refusal("invalid_args", `${api.mention(el)} ${why}`);

  api.innerText = (el) => {
    if (el.isContentEditable) return api.linesOf(el);
    const isShadowed = [el, ...el.querySelectorAll("*")].some((one) => one.shadowRoot || one.localName === "slot");
    if (!isShadowed && el.innerText !== undefined) return el.innerText.toWellFormed();
    return api.keepsLines(api.styleOf(el)) ? api.linesOf(el) : api.textOf(el);
  };

  // Frameworks copy what is typed into the `value` attribute, a password too.
  const withoutSecrets = (el) => {
    const fields = [...el.querySelectorAll("input[value]")];
    if (!fields.some(api.isSecret)) return el;
    const copy = document.implementation.createHTMLDocument().importNode(el, true);
    copy.querySelectorAll("input[value]").forEach((field, at) => api.isSecret(fields[at]) && field.removeAttribute("value"));
    return copy;
  };

  api.isEditable = (el) => {
    const field = api.fieldOf(el);
    if (!field.matches("input, textarea, select, [contenteditable]") && !field.isContentEditable &&
        !READ_ONLY_ROLES.test(api.roleOf(field))) throw refuse(el, "is not a field");
    const isLocked = field.readOnly || field.ariaReadOnly === "true" || field.contentEditable === "false";
    return !isLocked && !api.isDisabled(field);
  };

  const errorMessage = (el) => {
    const isInvalid = (el.ariaInvalid ?? "false") !== "false" || el.validity?.valid === false;
    return isInvalid ? api.referencedText(el, "aria-errormessage") : "";
  };

  const FACTS = {
    // As it shows, and as it is written: a style sheet may change the case of its letters.
    texts: (el) => [api.innerText(el), api.writtenText(el)],
    text_content: (el) => el.textContent.toWellFormed(),
    inner_html: (el) => withoutSecrets(el).innerHTML.toWellFormed(),
    document_html: (el) =>
      (document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "") +
      withoutSecrets(el).outerHTML.toWellFormed(),
    attribute: (el, name) => el.getAttribute(name)?.toWellFormed() ?? null,
    css: (el, name) => getComputedStyle(el).getPropertyValue(name).toWellFormed(),
    role: (el) => api.roleOf(el),
    name: (el) => api.nameOf(el),
    description: (el) => api.descriptionOf(el),
    error_message: errorMessage,
    editable: (el) => api.isEditable(el),
    focused: (el) => el.getRootNode().activeElement === el && document.hasFocus(),
    empty: (el) => !(el.matches("input, textarea") ? el.value : el.textContent.trim()),
    mixed: (el) => api.statesOf(api.controlOf(el)).includes("mixed"),
    values: (el) => {
      const list = api.controlOf(el);
      if (list.localName !== "select") throw refuse(el, "is not a select");
      return Array.from(list.selectedOptions, (option) => option.value.toWellFormed());
    },
    share_in_view: async (el) => (await api.seen(el))?.intersectionRatio ?? 0,
    aria_tree: (el) => api.ariaTree(el),
  };

  api.factOf = (el, { fact, name }) => FACTS[fact](el, name);
}
