// Resolves once the document's title is not `known`.
api.titleChanged = (known) => new Promise((resolve) => {
  const observer = new MutationObserver(() => document.title !== known && resolve(observer.disconnect()));
  if (document.title !== known) resolve();
  else observer.observe(document.head ?? document, { subtree: true, childList: true, characterData: true });
});

api.documents = () => [document];
