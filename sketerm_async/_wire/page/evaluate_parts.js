(text, key, limit) => {
  const fits = (part) => part.length * 6 < limit || new Blob([JSON.stringify(part)]).size <= limit;
  if (text.length < limit && fits(text)) return text;
  let at = 0, timer;
  const forget = () => delete globalThis[key];
  const next = () => {
    let end = Math.min(at + limit, text.length);
    while (!fits(text.slice(at, end))) end = at + Math.floor((end - at) * 0.8);
    if (text.codePointAt(end - 1) > 0xffff) end--;
    const part = text.slice(at, at = end);
    clearTimeout(timer);
    if (at < text.length) timer = setTimeout(forget, 300000); else forget();
    return (at < text.length ? "+" : ".") + part;
  };
  Object.defineProperty(globalThis, key, {value: next, configurable: true});
  return next();
}
