// The mouse and its wheel.
import { $, act, scene } from "./connection.js";
import { modifiers } from "./keyboard.js";
import { canvas, pagePoint } from "./screen.js";

const LINE_PIXELS = 40;
const BUTTONS = ["left", "middle", "right"];
const keys = $("keys");

const point = (event) => ({ ...pagePoint(event), modifiers: modifiers(event) });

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

keys.addEventListener("blur", () => pressed.clear());
