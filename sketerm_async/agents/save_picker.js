// Nobody is there to answer a "Save as" window, so what the page writes becomes a download.
if (globalThis.showSaveFilePicker) {
  globalThis.showSaveFilePicker = async ({ suggestedName, types } = {}) => {
    const suffix = Object.values(types?.[0]?.accept ?? {}).flat()[0] ?? "";
    const name = (suggestedName || `download${suffix}`).replace(/[/\\]/g, "_");
    const root = await navigator.storage.getDirectory();
    const folder = await root.getDirectoryHandle(".saved", { create: true });
    const handle = await folder.getFileHandle(name, { create: true });
    const createWritable = handle.createWritable.bind(handle);
    handle.createWritable = async (options) => {
      const file = await createWritable(options);
      const stream = new WritableStream({
        write: (chunk) => file.write(chunk),
        abort: (reason) => file.abort(reason),
        close: async () => {
          await file.close();
          const href = URL.createObjectURL(await handle.getFile());
          Object.assign(document.createElement("a"), { href, download: name }).click();
        },
      });
      const write = (chunk) => {
        const writer = stream.getWriter();
        const written = writer.write(chunk);
        writer.releaseLock();
        return written;
      };
      return Object.assign(stream, {
        write,
        seek: (position) => write({ type: "seek", position }),
        truncate: (size) => write({ type: "truncate", size }),
      });
    };
    return handle;
  };
}
