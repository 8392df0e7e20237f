// What a trace must know before it keeps a picture.
{
  api.peek = (known) => {
    const elements = api.flatElements();
    const fields = elements.filter((el) => typeof el.value === "string" && el.value);
    const secrets = fields.filter((el) => api.isSecret(el)).map((el) => el.value);
    const shows = (sought) => {
      const drawn = fields.filter((el) => !["password", "hidden"].includes(el.type));
      const roots = elements.flatMap((el) => el.shadowRoot?.textContent ?? []);
      const shown = [document.body?.innerText ?? "", ...roots, ...drawn.map((el) => el.value)];
      return sought.some((each) => shown.some((text) => text.includes(each)));
    };
    const exposed = known.length + secrets.length > 0 && shows([...known, ...secrets]);
    const asks = elements.some((el) => el.matches("input, textarea") && api.isSecret(el));
    return { secrets, exposed, asks };
  };
}
