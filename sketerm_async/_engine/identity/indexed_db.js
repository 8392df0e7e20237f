// Restoring the IndexedDB databases of a storage state, as Playwright saves them.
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
    if (!(part.a ?? part.o)) throw new TypeError("a value is of an unknown kind");
    const made = part.a ? [] : {};
    known.set(part.id, made);
    for (const { k, v } of part.o ?? part.a.map((v, k) => ({ k, v }))) made[k] = decode(v, known);
    return made;
  };

  const partOf = (record, name) => (`${name}Encoded` in record ? decode(record[`${name}Encoded`]) : record[name]);

  const finished = (request) => new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = request.onblocked = () => reject(request.error ?? new Error("it is in use"));
  });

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
