// What a trace must know before it keeps a picture.
{
  api.peek = (known) => {
    const fields = [...api.flatElements()].filter((el) => typeof el.value === "string" && el.value);
    const secrets = fields.filter((el) => api.isSecret(el)).map((el) => el.value);
    const drawn = fields.filter((el) => !["password", "hidden"].includes(el.type));
    const roots = [...api.flatElements()].map((el) => el.shadowRoot?.textContent ?? "");
    const shown = [document.body?.innerText ?? "", ...roots, ...drawn.map((el) => el.value)];
    const exposed = [...known, ...secrets].some((each) => shown.some((text) => text.includes(each)));
    const asks = api.flatElements().some((el) => el.matches("input, textarea") && api.isSecret(el));
    return { secrets, exposed, asks };
  };
}
