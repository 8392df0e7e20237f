// Adds a <script>, <style> or <link>, and gives it once it has taken effect.
(tag, attributes, text, hasEvents) => new Promise((resolve, reject) => {
  const el = Object.assign(document.createElement(tag), attributes);
  const url = el.src || el.href;
  const fail = (why) => (el.remove(), reject(new Error(why)));
  const forbidden = `the page's Content-Security-Policy forbids an inline ${tag}`;
  el.onload = () => resolve(el);
  el.onerror = () => fail(url ? `${url} did not load` : "what it imports did not load");
  if (!url) el.textContent = text;
  el.addEventListener("securitypolicyviolation", (event) => event.disposition === "enforce" && fail(forbidden));
  (document.head ?? document.documentElement).append(el);
  if (tag === "style" && !el.sheet) fail(forbidden);
  if (!hasEvents) resolve(el);
  // An inline script has no load event, and a violation is told in a later task. A page's clock may be stopped.
  if (tag === "script" && !url) scheduler.postTask(() => resolve(el), { priority: "background" });
})
