// Text with its line breaks and indents, as it stands on the screen.
//
// `innerText` will not do: it stops at shadow roots, puts an empty line between paragraphs, and
// counts twice the break with which an editor holds an empty line open.
{
  const KEEPS_SPACES = new Set(["preserve", "break-spaces"]);
  const UNPRINTABLE = /[\u00ad\u200b\ufeff\0-\x08\x0b-\x1f\x7f-\x9f]/g;

  class Lines {
    text = "";
    // What is owed before the next character: "", " ", "\t" or "\n".
    gap = "";
    atStart = true;

    separate(gap) {
      if (!this.atStart && " \t\n".indexOf(gap) >= " \t\n".indexOf(this.gap)) this.gap = gap;
    }

    write(text) {
      if (!text) return;
      this.text += this.gap + text;
      this.gap = "";
      this.atStart = false;
    }

    // A break that ends its block starts no further line, so it stays owed.
    break() {
      if (this.gap === "\n") this.text += "\n";
      this.gap = "\n";
      this.atStart = false;
    }

    add(data, collapse) {
      const lines = collapse === "collapse" ? [data] : data.split("\n");
      for (const [number, line] of lines.entries()) {
        if (number) this.break();
        if (KEEPS_SPACES.has(collapse)) {
          this.write(line);
          continue;
        }
        for (const [at, word] of line.split(/[ \t\r\n\f]+/).entries()) {
          if (at) this.separate(" ");
          this.write(word);
        }
      }
    }
  }

  const read = (el, style, lines, inEditor) => {
    for (const child of api.renderedChildren(el, style)) {
      if (child.nodeType === Node.TEXT_NODE) {
        if (style.visibility === "visible") lines.add(child.data, style.computed.whiteSpaceCollapse);
      } else if (child.nodeType === Node.ELEMENT_NODE) {
        const inner = api.styleOf(child);
        // An editor's placeholder and the markers of others' carets are not its content.
        if (api.isUnrendered(child, inner) || (inEditor && api.isAriaHidden(child))) continue;
        if (child.localName === "br") {
          lines.break();
          continue;
        }
        const gap = inner.display === "table-cell" ? "\t"
          : api.isInline(child, inner) || inner.display.startsWith("inline") ? "" : "\n";
        // Buttons that stand side by side are not one word.
        const edge = gap || (child.localName === "button" ? " " : "");
        if (edge) lines.separate(edge);
        read(child, inner, lines, inEditor);
        if (edge) lines.separate(edge);
      }
    }
  };

  // Editors write a space that must not collapse as a no-break space.
  api.tidyLines = (text) => text.replace(UNPRINTABLE, "").replaceAll("\xa0", " ").toWellFormed();

  api.linesOf = (el) => {
    const lines = new Lines();
    read(el, api.styleOf(el), lines, el.isContentEditable);
    return api.tidyLines(lines.text);
  };

  api.keepsLines = (style) => style.computed.whiteSpaceCollapse !== "collapse";
}
