// One finger touches the page. Two zoom and move the picture.
import { act, scene } from "./connection.js";
import { canvas, pagePoint, zoomBy } from "./screen.js";

let finger = null;
let pinch = null;

function pinchOf([first, second]) {
  const [dx, dy] = [first.clientX - second.clientX, first.clientY - second.clientY];
  return { x: second.clientX + dx / 2, y: second.clientY + dy / 2, span: Math.hypot(dx, dy) || 1 };
}

function touch(action, at = finger) {
  finger = action === "start" || action === "move" ? at : null;
  act({ type: "touch", action, ...at });
}

function touched(event) {
  // Otherwise the browser would make a mouse click of it too.
  event.preventDefault();
  if (!scene.viewport) return;
  if (event.touches.length > 1) {
    if (finger) touch("cancel");
    const now = pinchOf(event.touches);
    if (pinch && event.type === "touchmove") {
      zoomBy(now.span / pinch.span, pinch, { x: now.x - pinch.x, y: now.y - pinch.y });
    }
    pinch = now;
    return;
  }
  pinch = null;
  if (event.type === "touchstart") touch("start", pagePoint(event.touches[0]));
  else if (finger && event.type === "touchmove") touch("move", pagePoint(event.touches[0]));
  else if (finger) touch(event.type === "touchend" ? "end" : "cancel");
}

for (const type of ["touchstart", "touchmove", "touchend", "touchcancel"]) {
  canvas.addEventListener(type, touched, { passive: false });
}
