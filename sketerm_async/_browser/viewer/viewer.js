const $ = (id) => document.getElementById(id);
const canvas = $("screen");
const keys = $("keys");
const address = $("address");

const MAX_PASTE = 250_000;
const LINE_PIXELS = 40;
const BUTTONS = ["left", "middle", "right"];
const NAMED_KEY = new RegExp(
  "^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page(Up|Down)|Arrow(Up|Down|Left|Right)" +
    "|Shift|Control|Alt|Meta|F([1-9]|1[0-2]))$",
);
// The page runs on Linux, where the shortcuts of Command are on Control.
const IS_MAC = navigator.platform.startsWith("Mac");

let scene = {};

const token = location.hash.slice(1).replace(/[^\w-]/g, "") || "none";
const socket = new WebSocket(`ws://${location.host}/socket`, ["sketerm-viewer.v1", token]);
socket.binaryType = "arraybuffer";
addEventListener("hashchange", () => location.reload());

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function act(message) {
  if (scene.interactive) send(message);
}

function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

function showState(text, live) {
  $("state").textContent = text;
  $("state").classList.toggle("live", live);
}

function showDialog(dialog) {
  $("dialog").close();
  if (!dialog) return;
  $("question").textContent = dialog.type === "beforeunload" ? "Leave this page?" : dialog.message;
  Object.assign($("reply"), { hidden: dialog.type !== "prompt", value: dialog.default_text });
  $("dismiss").hidden = dialog.type === "alert";
  $("dialog").showModal();
  $("reply").select();
}

function answer(accept) {
  act({ type: "answer", number: scene.dialog.number, accept, text: $("reply").value.toWellFormed() });
}
$("accept").addEventListener("click", () => answer(true));
$("dismiss").addEventListener("click", () => answer(false));
$("dialog").addEventListener("cancel", () => answer(false));
$("reply").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) answer(true);
});

function showScene(next) {
  if (next.dialog?.number !== scene.dialog?.number) showDialog(next.dialog);
  scene = next;
  document.title = scene.title ? `${scene.title} · Viewer` : "Viewer";
  if (document.activeElement !== address) address.value = scene.url;
  canvas.style.cursor = scene.cursor;
  $("controls").disabled = !scene.interactive;
  $("close").hidden = !scene.popup;
  $("handback").hidden = !scene.awaited;
  showProblem(scene.problem);
  if (scene.viewport) showState(scene.interactive ? "Live" : "Live, view only", true);
  else showState("Waiting", false);
}

// Patches decode side by side, but must land in order.
let drawing = Promise.resolve();

function draw(data) {
  const header = new DataView(data);
  const [width, height, x, y] = [0, 4, 8, 12].map((offset) => header.getUint32(offset, true));
  const decoding = createImageBitmap(new Blob([new Uint8Array(data, 16)]));
  drawing = drawing.then(async () => {
    const patch = await decoding;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d").drawImage(patch, x, y);
    patch.close();
    send({ type: "drawn" });
  });
}

socket.onmessage = ({ data }) =>
  typeof data === "string" ? showScene(JSON.parse(data)) : draw(data);

socket.onclose = ({ reason }) => {
  $("controls").disabled = true;
  showDialog(null);
  showState("Disconnected", false);
  const wasConnected = "url" in scene;
  const refused = "Cannot connect. Open the whole link, with the part after #.";
  showProblem(reason || (wasConnected ? "The viewer was closed." : refused));
};

function modifiers(event) {
  // These two pick a character; they do not make a shortcut.
  const composes = event.getModifierState("AltGraph") || (IS_MAC && event.key?.length === 1);
  const held = {
    shift: event.shiftKey,
    ctrl: (event.ctrlKey && !event.getModifierState("AltGraph")) || (IS_MAC && event.metaKey),
    alt: event.altKey && !composes,
    meta: event.metaKey && !IS_MAC,
  };
  return Object.keys(held).filter((name) => held[name]);
}

function point(event) {
  const box = canvas.getBoundingClientRect();
  const [width, height] = scene.viewport ?? [0, 0];
  return {
    x: Math.floor(((event.clientX - box.left) * width) / box.width),
    y: Math.floor(((event.clientY - box.top) * height) / box.height),
    modifiers: modifiers(event),
  };
}

function pointer(action, event) {
  const button = BUTTONS[event.button];
  if (!button || !scene.viewport || !canvas.width) return;
  act({ type: "pointer", action, button, clicks: event.detail || 1, ...point(event) });
}

// A drag goes on outside the picture, so moves and releases are heard on the window.
const pressed = new Set();

canvas.addEventListener("mousedown", (event) => {
  event.preventDefault();
  keys.focus({ preventScroll: true });
  // An input method opens its window here.
  Object.assign(keys.style, { left: `${event.clientX}px`, top: `${event.offsetY}px` });
  pressed.add(event.button);
  pointer("down", event);
});
addEventListener("mouseup", (event) => pressed.delete(event.button) && pointer("up", event));
addEventListener("mousemove", (event) => {
  if (pressed.size || event.target === canvas) pointer("move", event);
});
canvas.addEventListener("mouseleave", (event) => pressed.size || pointer("leave", event));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const unit = [1, LINE_PIXELS, canvas.height][event.deltaMode];
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => Math.round(delta * unit));
    act({ type: "wheel", dx, dy, ...point(event) });
  },
  { passive: false },
);

// By physical key: what a key types can change between its down and its up.
const held = new Map();

function release(code, event) {
  if (!held.has(code)) return;
  act({ type: "key", action: "up", key: held.get(code), modifiers: modifiers(event) });
  held.delete(code);
}

keys.addEventListener("keydown", (event) => {
  const pastes =
    ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "v") ||
    (event.shiftKey && event.key === "Insert");
  const known = [...event.key].length === 1 || NAMED_KEY.test(event.key);
  if (pastes || !known || event.isComposing) return;
  event.preventDefault();
  held.set(event.code, event.key);
  act({ type: "key", action: "down", key: event.key, modifiers: modifiers(event) });
  // A Mac reports no release for a key that was pressed with Command.
  if (IS_MAC && event.metaKey && event.key !== "Meta") release(event.code, event);
});
keys.addEventListener("keyup", (event) => release(event.code, event));

// Whatever is not a key lands in the field: a paste, a dead key's accent, an input method's text.
function forwardText(event) {
  if (event.isComposing || !keys.value) return;
  if (keys.value.length > MAX_PASTE) showProblem(`Nothing was pasted: the limit is ${MAX_PASTE} characters.`);
  else act({ type: "text", text: keys.value.toWellFormed() });
  keys.value = "";
}
keys.addEventListener("input", forwardText);
keys.addEventListener("compositionend", forwardText);

keys.addEventListener("blur", () => {
  held.clear();
  pressed.clear();
  act({ type: "release" });
});

for (const button of ["back", "forward", "reload", "close", "handback"]) {
  $(button).addEventListener("click", () => act({ type: "press", button }));
}
$("fit").addEventListener("click", () => {
  const { clientWidth: width, clientHeight: height } = canvas.parentElement;
  act({ type: "fit", width, height });
});
address.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  act({ type: "goto", url: address.value.trim() });
  keys.focus({ preventScroll: true });
});
address.addEventListener("blur", () => (address.value = scene.url ?? ""));
