// An element's innerText, less what was typed into an editor, which is a form value.
// The result is over `limit` in any encoding if the text is, so the caller sees that it has to cut.
(root, limit) => {
  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data.replace(/\s+/g, " ").trim();
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    if (node.isContentEditable || node.matches("input, textarea")) return "";
    const isHidden = !node.checkVisibility() && getComputedStyle(node).display !== "contents";
    if (isHidden && node !== root) return "";
    if (!node.querySelector(":read-write:not(input, textarea)")) {
      return node.innerText ?? node.textContent;
    }
    return [...node.childNodes].map(textOf).filter(Boolean).join("\n");
  };
  return root ? textOf(root).slice(0, limit + 2).toWellFormed() : "";
}
