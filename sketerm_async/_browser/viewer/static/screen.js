// The picture: drawing it, placing it, and what point of the page lies where.
import { $, on, scene, send } from "./connection.js";

export const canvas = $("screen");
const MAX_ZOOM = 5;
const room = canvas.closest("main");
const view = { zoom: 1, x: 0, y: 0 };

function place() {
  const fit = Math.min(1, room.clientWidth / canvas.width, room.clientHeight / canvas.height) || 1;
  const [width, height] = [canvas.width, canvas.height].map((side) => side * fit * view.zoom);
  const within = (at, spare) => (spare >= 0 ? spare / 2 : Math.max(spare, Math.min(0, at)));
  view.x = within(view.x, room.clientWidth - width);
  view.y = within(view.y, room.clientHeight - height);
  const px = (number) => `${Math.round(number)}px`;
  Object.assign($("page").style, { left: px(view.x), top: px(view.y), width: px(width), height: px(height) });
}
new ResizeObserver(place).observe(room);

// Enlarge the picture about a point of the window, and move it.
export function zoomBy(factor, about, moved) {
  const box = room.getBoundingClientRect();
  const zoom = Math.max(1, Math.min(MAX_ZOOM, view.zoom * factor)), ratio = zoom / view.zoom;
  view.x = about.x - box.left - (about.x - box.left - view.x) * ratio + moved.x;
  view.y = about.y - box.top - (about.y - box.top - view.y) * ratio + moved.y;
  view.zoom = zoom;
  place();
}

export function pagePoint({ clientX, clientY }) {
  const box = canvas.getBoundingClientRect();
  const [width, height] = scene.viewport ?? [0, 0];
  return {
    x: Math.floor(((clientX - box.left) * width) / box.width) || 0,
    y: Math.floor(((clientY - box.top) * height) / box.height) || 0,
  };
}

// Patches decode side by side, but must land in order.
let drawing = Promise.resolve();

on("patch", (data) => {
  const header = new DataView(data);
  const [width, height, x, y] = [0, 4, 8, 12].map((offset) => header.getUint32(offset, true));
  const decoding = createImageBitmap(new Blob([new Uint8Array(data, 16)]));
  drawing = drawing.then(async () => {
    const patch = await decoding;
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      place();
    }
    canvas.getContext("2d").drawImage(patch, x, y);
    patch.close();
    send({ type: "drawn" });
  });
});

on("scene", () => (canvas.style.cursor = scene.cursor));
