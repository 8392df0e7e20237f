// Saving and restoring the IndexedDB databases of a storage state, in Playwright's form.
{
  const WORDS = new Map(Object.entries({ undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 }));
  const ARRAYS = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
    ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
  };
  const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;

  // A value that JSON cannot hold is an object whose one key says what it is.
  const decode = (part, known = new Map()) => {
    if (part === null || typeof part !== "object") return part;
    if ("ref" in part) return known.get(part.ref);
    if ("v" in part) return WORDS.get(part.v);
    if ("d" in part) return new Date(part.d);
    if ("bi" in part) return BigInt(part.bi);
    if ("r" in part) return new RegExp(part.r.p, part.r.f);
    if ("ta" in part) return new ARRAYS[part.ta.k](bytesOf(part.ta.b));
    if ("ab" in part) return bytesOf(part.ab.b);
    if ("map" in part) return new Map(decode(part.map, known));
    if ("set" in part) return new Set(decode(part.set, known));
    if ("blob" in part) {
      const { b, name, ...options } = part.blob;
      return name === undefined ? new Blob([bytesOf(b)], options) : new File([bytesOf(b)], name, options);
    }
    if (!(part.a ?? part.o)) throw new TypeError("a value is of an unknown kind");
    const made = part.a ? [] : {};
    known.set(part.id, made);
    for (const { k, v } of part.o ?? part.a.map((v, k) => ({ k, v }))) made[k] = decode(v, known);
    return made;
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
    if (value instanceof Map) return { map: await encode([...value], known) };
    if (value instanceof Set) return { set: await encode([...value], known) };
    if (value instanceof Blob) {
      const { type, name, lastModified } = value;
      return { blob: { b: base64Of(new Uint8Array(await value.arrayBuffer())), type, name, lastModified } };
    }
    const k = Object.keys(ARRAYS).find((each) => value instanceof ARRAYS[each]);
    if (k) return { ta: { k, b: base64Of(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) } };
    if (!(Array.isArray(value) || isRecord(value))) throw new TypeError(`it holds a ${value.constructor.name}`);
    const id = known.size + 1, members = [];
    known.set(value, id);
    for (const [k, v] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      members.push({ k, v: await encode(v, known) });
    }
    return Array.isArray(value) ? { a: members.map(({ v }) => v), id } : { o: members, id };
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
