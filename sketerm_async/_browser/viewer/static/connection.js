// The socket, and the scene that it keeps current. The other modules listen here.
export const $ = (id) => document.getElementById(id);
// The page runs on Linux, where the shortcuts of Command are on Control.
export const IS_MAC = /^(Mac|iP)/.test(navigator.platform);
export const IS_PHONE = matchMedia("(pointer: coarse)").matches;

export let scene = {};

const listeners = {};
const emit = (name, ...facts) => listeners[name]?.forEach((listener) => listener(...facts));

// "scene" (with the one before), "patch", "closed", or the kind of a notice.
export function on(name, listener) {
  (listeners[name] ??= []).push(listener);
}

let socket;

export function connect() {
  const token = location.hash.slice(1).replace(/[^\w-]/g, "") || "none";
  socket = new WebSocket(`ws://${location.host}/socket`, ["sketerm-viewer.v1", token]);
  socket.binaryType = "arraybuffer";
  socket.onclose = ({ reason }) => emit("closed", reason);
  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return emit("patch", data);
    const message = JSON.parse(data);
    if (message.notice) return emit(message.notice.kind, message.notice);
    const before = scene;
    scene = message;
    emit("scene", before);
  };
  addEventListener("hashchange", () => location.reload());
}

export function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

export function act(message) {
  if (scene.interactive) send(message);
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
