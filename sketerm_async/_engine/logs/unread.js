// Chromium stops fetching a large `no-store` response until it is read, and nothing can read one
// that the page has dropped. So the latest are kept, in the page's own world.
//
// A promise looks for `then` on the value that resolves it. That finds each response however the
// page came by `fetch`, and adds no member that the page could list.
(() => {
  const KEY = Symbol.for("sketerm.readCopies");
  const MOST_KEPT = 64;
  if (Response.prototype[KEY]) return;
  let kept = [];
  // A copy would lock the stream that the page has taken from a response.
  const taken = new WeakSet();
  const { apply, get } = Reflect;
  Object.defineProperty(Response.prototype, "body", {
    get: new Proxy(Object.getOwnPropertyDescriptor(Response.prototype, "body").get, {
      apply(getter, response) {
        const body = apply(getter, response, []);
        taken.add(response);
        return body;
      },
    }),
  });
  const isUnread = (response) => !response.bodyUsed && !taken.has(response);
  const keep = (response) => {
    if (kept.includes(response) || !/no-store/i.test(response.headers.get("cache-control"))) return;
    kept = [...kept.filter((each) => !each.bodyUsed), response].slice(-MOST_KEPT);
  };
  const readCopy = async (response, most) => {
    const reader = response.clone().body.getReader();
    for (let size = 0, part; size <= most && !(part = await reader.read()).done; ) {
      size += part.value.length;
    }
    await reader.cancel();
  };
  const readCopies = (url, most) => {
    const found = kept.filter((each) => each.url === url);
    kept = kept.filter((each) => each.url !== url);
    for (const each of found.filter(isUnread)) readCopy(each, most).catch(() => {});
  };
  const watcher = new Proxy(Object.create(Object.getPrototypeOf(Response.prototype)), {
    get(target, name, receiver) {
      try {
        if (name === "then") keep(receiver);
      } catch {}
      return name === KEY ? readCopies : get(target, name, receiver);
    },
  });
  Object.setPrototypeOf(Response.prototype, watcher);
})();
