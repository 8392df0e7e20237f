// A WebSocket whose two ends are the caller's. `name` is the exposed function that reaches them.
(name) => {
  const Real = globalThis.WebSocket, call = globalThis[name];
  if (!Real || !call || call.isUsed) return;
  call.isUsed = true;
  const packed = async (data) => typeof data === "string" ? data : [
    btoa(Array.from(new Uint8Array(await data.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""))];
  const unpacked = (data) => typeof data === "string" ? data : Uint8Array.from(atob(data[0]), (c) => c.charCodeAt(0));
  const isBinary = (data) => data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data);
  const canSend = (code) => code === 1000 || (code >= 3000 && code < 5000);

  class Intercepted extends EventTarget {
    #id = crypto.getRandomValues(new Uint32Array(3)).join();
    #protocols; #real; #isOurs; #isTelling; #toTell = []; #toServer = [];
    readyState = 0; protocol = ""; extensions = ""; binaryType = "blob"; bufferedAmount = 0;

    constructor(url, protocols = []) {
      super();
      this.url = url;
      this.#protocols = typeof protocols === "string" ? [protocols] : [...protocols];
      for (const type of ["open", "message", "error", "close"]) {
        this[`on${type}`] = null;
        this.addEventListener(type, (event) => this[`on${type}`]?.(event));
      }
      this.#run();
    }

    send(data) {
      if (this.readyState === 0) throw new DOMException("Still in CONNECTING state.", "InvalidStateError");
      if (this.readyState > 1) return;
      if (this.#isOurs) this.#tell("page", "message", isBinary(data) ? new Blob([data]) : String(data));
      else this.#real.send(data);
    }

    close(code, reason = "") {
      if (code !== undefined && !canSend(code)) throw new DOMException("The close code is not valid.", "InvalidAccessError");
      if (this.readyState > 1) return;
      this.readyState = 2;
      if (this.#isOurs === false) return this.#real.close(code, reason);
      if (this.#isOurs) this.#tell("page", "close", code ?? 1005, reason);
      queueMicrotask(() => this.#closed(code ?? 1005, reason));
    }

    async #run() {
      this.#isOurs = await call("open", this.#id, this.url, this.#protocols).catch(() => false);
      if (this.readyState > 1) return this.#isOurs && this.#tell("page", "close", 1006, "");
      if (!this.#isOurs) return this.#connect();
      const leave = () => this.#tell("page", "close", 1001, "");
      addEventListener("pagehide", leave);
      try {
        for (let commands; (commands = await call("pull", this.#id)); ) for (const each of commands) this.#obey(...each);
      } catch {}
      removeEventListener("pagehide", leave);
      this.#real?.close();
      this.#closed(1006, "");
    }

    #obey(end, what, value, reason) {
      if (end === "page") {
        if (what === "close") return this.#closed(value, reason);
        this.#opened(this.#protocols[0] ?? "");
        if (what === "message") this.#received(unpacked(value));
        return;
      }
      const real = this.#real ?? this.#connect();
      const send = () => {
        if (what === "message") real.send(unpacked(value));
        else if (what === "close") canSend(value) ? real.close(value, reason) : real.close();
      };
      if (real.readyState === 0) this.#toServer.push(send);
      else send();
    }

    #connect() {
      const real = (this.#real = new Real(this.url, this.#protocols));
      real.binaryType = "arraybuffer";
      real.onopen = () => {
        for (const send of this.#toServer.splice(0)) send();
        this.#opened(real.protocol);
      };
      real.onmessage = ({ data }) => {
        if (this.#isOurs) this.#tell("server", "message", isBinary(data) ? new Blob([data]) : data);
        else this.#received(isBinary(data) ? new Uint8Array(data) : data);
      };
      real.onclose = ({ code, reason }) => (this.#isOurs ? this.#tell("server", "close", code, reason) : this.#closed(code, reason));
      return real;
    }

    // One call at a time, so that the order holds and the caller can make the page's news wait.
    async #tell(...news) {
      this.#toTell.push(news);
      if (this.#isTelling) return;
      this.#isTelling = true;
      while (this.#toTell.length) {
        const batch = this.#toTell.splice(0);
        for (const each of batch) if (each[2] instanceof Blob) each[2] = await packed(each[2]);
        await call("tell", this.#id, batch).catch(() => {});
      }
      this.#isTelling = false;
    }

    #opened(protocol) {
      if (this.readyState !== 0) return;
      [this.readyState, this.protocol] = [1, protocol];
      this.dispatchEvent(new Event("open"));
    }

    #received(given) {
      const data = typeof given === "string" ? given : this.binaryType === "blob" ? new Blob([given]) : given.buffer;
      if (this.readyState === 1) this.dispatchEvent(new MessageEvent("message", { data, origin: new URL(this.url).origin }));
    }

    #closed(code, reason) {
      if (this.readyState === 3) return;
      this.readyState = 3;
      if (code === 1006) this.dispatchEvent(new Event("error"));
      this.dispatchEvent(new CloseEvent("close", { code, reason, wasClean: code !== 1006 }));
    }
  }
  for (const state of ["CONNECTING", "OPEN", "CLOSING", "CLOSED"]) Intercepted.prototype[state] = Real[state];

  globalThis.WebSocket = new Proxy(Real, {
    construct(target, args, newTarget) {
      const url = URL.parse(args[0], globalThis.document?.baseURI ?? location.href);
      const isUsual = newTarget === globalThis.WebSocket || newTarget.prototype === Real.prototype;
      if (globalThis[name] !== call || !isUsual || !/^(http|ws)s?:$/.test(url?.protocol) || url.hash) {
        return Reflect.construct(target, args, newTarget);
      }
      return new Intercepted(url.href.replace(/^http/, "ws"), args[1]);
    },
    get: (target, key) => key !== Symbol.hasInstance ? target[key]
      : (value) => value instanceof Intercepted || value instanceof Real,
  });
}
