// Runs in the page's own world, and notes the work that may end with no timeout and no request.
// An event of the type `name.background` is answered with two numbers: how many calls have gone
// to storage, files, cryptography and the like, and the id of the newest interval that still runs.
(name) => {
  if (window !== top) return;
  // An interval that is slower than this does not fire before the answer.
  const SLOW_MS = 700;
  const { apply } = Reflect;
  const { CustomEvent } = window;
  const dispatch = dispatchEvent.bind(window);
  const intervals = new Set();
  let calls = 0;

  const observe = (owner, method, note) => {
    if (typeof owner?.[method] !== "function") return;
    owner[method] = new Proxy(owner[method], {
      apply(original, self, args) {
        const result = apply(original, self, args);
        note(result, args);
        return result;
      },
    });
  };
  observe(window, "setInterval", (id, args) => (typeof args[1] === "number" && args[1] > SLOW_MS) || intervals.add(id));
  for (const method of ["clearInterval", "clearTimeout"]) {
    observe(window, method, (_, args) => intervals.delete(args[0]));
  }

  const METHODS = {
    Blob: "arrayBuffer bytes stream text",
    BroadcastChannel: "postMessage",
    Cache: "delete keys match matchAll put",
    CacheStorage: "match open",
    Clipboard: "read readText write writeText",
    FileReader: "readAsArrayBuffer readAsBinaryString readAsDataURL readAsText",
    FileSystemFileHandle: "createWritable getFile",
    Geolocation: "getCurrentPosition watchPosition",
    History: "back forward go",
    HTMLCanvasElement: "toBlob",
    HTMLImageElement: "decode",
    HTMLMediaElement: "load play",
    IDBDatabase: "transaction",
    IDBFactory: "deleteDatabase open",
    LockManager: "request",
    Permissions: "query",
    Scheduler: "postTask",
    ServiceWorker: "postMessage",
    SubtleCrypto: "decrypt deriveBits deriveKey digest encrypt generateKey importKey sign verify",
  };
  for (const kind of Object.keys(METHODS)) {
    for (const method of METHODS[kind].split(" ")) observe(window[kind]?.prototype, method, () => calls++);
  }

  addEventListener(`${name}.background`, () => {
    let newest = 0;
    intervals.forEach((id) => (newest = id));
    dispatch(new CustomEvent(`${name}.background.answer`, { detail: `${calls} ${newest}` }));
  });
}
