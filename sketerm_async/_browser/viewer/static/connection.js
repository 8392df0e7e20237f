// The socket, and the scene that it keeps current. The other modules listen here.
export const $ = (id) => document.getElementById(id);
// The page runs on Linux, where the shortcuts of Command are on Control.
export const IS_MAC = /^(Mac|iP)/.test(navigator.platform);
export const IS_PHONE = matchMedia("(pointer: coarse)").matches;

export let scene = {};

const listeners = {};
const emit = (name, ...facts) => listeners[name]?.forEach((listener) => listener(...facts));

// "scene" (with the one before), "patch", "lost", "closed", or the kind of a notice.
export function on(name, listener) {
  (listeners[name] ??= []).push(listener);
}

const PAUSE_MS = 500, RETRY_MS = 600_000;
let socket, lostAt = null;

export function connect() {
  const token = location.hash.slice(1).replace(/[^\w-]/g, "") || "none";
  socket = new WebSocket(`ws://${location.host}/socket`, ["sketerm-viewer.v1", token]);
  socket.binaryType = "arraybuffer";
  socket.onclose = ({ reason }) => {
    // The server gives its reason, so with none the way to it has broken.
    lostAt ??= Date.now();
    if (reason || !("url" in scene) || Date.now() - lostAt > RETRY_MS) return emit("closed", reason);
    emit("lost");
    setTimeout(connect, PAUSE_MS);
  };
  socket.onmessage = ({ data }) => {
    if (lostAt) [lostAt, scene] = [null, { url: scene.url }];
    if (typeof data !== "string") return emit("patch", data);
    const message = JSON.parse(data);
    if (message.notice) return emit(message.notice.kind, message.notice);
    const before = scene;
    scene = message;
    emit("scene", before);
  };
}
addEventListener("hashchange", () => location.reload());

export function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

let heldBack = null;

export function act(message) {
  if (heldBack) heldBack.push(message);
  else if (scene.interactive) send(message);
}

// What the person does during `work` reaches the page after it.
export async function beforeAllElse(work) {
  heldBack ??= [];
  try {
    await work();
  } finally {
    const messages = heldBack ?? [];
    heldBack = null;
    messages.forEach(act);
  }
}

export const unsent = () => (socket.readyState === WebSocket.OPEN ? socket.bufferedAmount : 0);

export function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

// On a phone the focus would bring up the keyboard.
export function focusPage() {
  if (IS_PHONE) document.activeElement?.blur();
  else $("keys").focus({ preventScroll: true });
}
