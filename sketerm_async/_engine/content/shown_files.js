// The text of the file that Chromium shows, and the encoding that it took. The text is null for XML
// that has a style sheet, which is a page.
api.shownFile = () => {
  const xml = document.getElementById("webkit-xml-viewer-source-xml");
  const written = xml && Array.from(xml.childNodes, (n) => new XMLSerializer().serializeToString(n));
  const plain = document.contentType.includes("xml") ? null : document.querySelector("body > pre");
  return [written?.join("\n") ?? plain?.textContent ?? null, document.characterSet];
};
