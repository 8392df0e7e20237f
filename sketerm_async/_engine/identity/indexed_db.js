// Saving and restoring the IndexedDB databases of a storage state, in Playwright's form.
{
  const WORDS = new Map(Object.entries({ undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 }));
  const ARRAYS = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
    ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
  };
  const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;

  // A container has a tag: array, object, map or set. It is written as `{tag: members, id}`, which every
  // version of Playwright reads. Newer versions write `[tag, ...members]`, numbered in the order met.
  const CONTAINERS = { a: Array, o: Object, m: Map, s: Set };
  const isKeyed = (tag) => tag === "o" || tag === "m";
  const decodeContainer = (tag, members, id, known) => {
    if (!Object.hasOwn(CONTAINERS, tag)) throw new TypeError("a value is of an unknown kind");
    const made = new CONTAINERS[tag]();
    known.set(id, made);
    const values = members.map((member) => decode(member, known));
    for (let place = 0; place < values.length; place += isKeyed(tag) ? 2 : 1) {
      const first = values[place], value = values[place + 1];
      if (tag === "o") Object.defineProperty(made, first, { value, enumerable: true, configurable: true });
      else if (tag === "m") made.set(first, value);
      else made[tag === "s" ? "add" : "push"](first);
    }
    return made;
  };

  // Any other value that JSON cannot hold is an object whose one key says what it is.
  const decode = (part, known = new Map()) => {
    if (part === null || typeof part !== "object") return part;
    if (Array.isArray(part)) return decodeContainer(part[0], part.slice(1), known.size + 1, known);
    if ("ref" in part) return known.get(part.ref);
    if ("v" in part) return WORDS.get(part.v);
    if ("d" in part) return new Date(part.d);
    if ("bi" in part) return BigInt(part.bi);
    if ("r" in part) return new RegExp(part.r.p, part.r.f);
    if ("ta" in part) return new ARRAYS[part.ta.k](bytesOf(part.ta.b));
    if ("ab" in part) return bytesOf(part.ab.b);
    if ("e" in part) return Object.assign(new Error(part.e.m), { name: part.e.n, stack: part.e.s });
    if ("blob" in part) {
      const { b, name, ...options } = part.blob;
      return name === undefined ? new Blob([bytesOf(b)], options) : new File([bytesOf(b)], name, options);
    }
    const tag = Object.keys(CONTAINERS).find((each) => each in part);
    return decodeContainer(tag, isKeyed(tag) ? part[tag].flatMap(({ k, v }) => [k, v]) : part[tag], part.id, known);
  };

  const base64Of = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const isRecord = (value) => Object.getPrototypeOf(value) === Object.prototype;
  const isJson = (value, seen = new Set()) => {
    if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
    if (value === null || typeof value !== "object") return value !== undefined && typeof value !== "bigint";
    if (seen.has(value) || !(Array.isArray(value) || isRecord(value))) return false;
    seen.add(value);
    return (Array.isArray(value) ? [...value] : Object.values(value)).every((each) => isJson(each, seen));
  };

  const encode = async (value, known = new Map()) => {
    for (const [v, word] of WORDS) if (Object.is(word, value)) return { v };
    if (typeof value === "bigint") return { bi: String(value) };
    if (typeof value !== "object") return value;
    if (known.has(value)) return { ref: known.get(value) };
    if (value instanceof Date) return { d: value.toJSON() };
    if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
    if (value instanceof ArrayBuffer) return { ab: { b: base64Of(new Uint8Array(value)) } };
    if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack } };
    if (value instanceof Blob) {
      const { type, name, lastModified } = value;
      return { blob: { b: base64Of(new Uint8Array(await value.arrayBuffer())), type, name, lastModified } };
    }
    const k = Object.keys(ARRAYS).find((each) => value instanceof ARRAYS[each]);
    if (k) return { ta: { k, b: base64Of(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) } };
    const tag = Object.keys(CONTAINERS).find((each) => Object.getPrototypeOf(value) === CONTAINERS[each].prototype);
    if (!tag) throw new TypeError(`it holds a ${value.constructor.name}`);
    const id = known.size + 1, members = [];
    known.set(value, id);
    for (const member of tag === "o" ? Object.entries(value) : value) {
      if (isKeyed(tag)) members.push({ k: await encode(member[0], known), v: await encode(member[1], known) });
      else members.push(await encode(member, known));
    }
    return { [tag]: members, id };
  };

  const saved = async (name, value) => (isJson(value) ? { [name]: value } : { [`${name}Encoded`]: await encode(value) });
  const keyPathOf = ({ keyPath }) => (keyPath === null ? {} : Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath });
  const partOf = (record, name) => (`${name}Encoded` in record ? decode(record[`${name}Encoded`]) : record[name]);

  const finished = (request) => new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = request.onblocked = () => reject(request.error ?? new Error("it is in use"));
  });

  api.saveDatabases = async () => {
    const databases = [];
    for (const { name } of await indexedDB.databases()) {
      const database = await finished(indexedDB.open(name)), stores = [];
      for (const name of database.objectStoreNames) {
        const store = database.transaction(name).objectStore(name), records = [];
        const indexes = Array.from(store.indexNames, (name) => store.index(name)).map((index) => (
          { name: index.name, ...keyPathOf(index), multiEntry: index.multiEntry, unique: index.unique }));
        const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(finished));
        for (const [place, value] of values.entries()) {
          records.push({ ...(store.keyPath === null && await saved("key", keys[place])), ...await saved("value", value) });
        }
        stores.push({ name, autoIncrement: store.autoIncrement, ...keyPathOf(store), records, indexes });
      }
      databases.push({ name, version: database.version, stores });
      database.close();
    }
    return databases;
  };

  // A database that is there already is left alone, unless `overwrite`.
  api.restoreDatabases = async (databases, overwrite) => {
    const present = new Set((await indexedDB.databases()).map(({ name }) => name));
    for (const { name, version, stores } of databases.filter(({ name }) => overwrite || !present.has(name))) {
      const opening = indexedDB.open(name, version);
      opening.onupgradeneeded = () => {
        for (const { name, autoIncrement, keyPath, keyPathArray, indexes = [] } of stores) {
          if (opening.result.objectStoreNames.contains(name)) continue;
          const store = opening.result.createObjectStore(name, { autoIncrement, keyPath: keyPathArray ?? keyPath });
          for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
        }
      };
      const database = await finished(opening);
      for (const { name, records } of stores) {
        const writing = database.transaction(name, "readwrite");
        for (const record of records) writing.objectStore(name).put(partOf(record, "value"), partOf(record, "key"));
        await finished(writing);
      }
      database.close();
    }
  };
}
