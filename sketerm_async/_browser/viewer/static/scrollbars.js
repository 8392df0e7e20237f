// Scrollbars over the picture, since a headless Chromium draws none. They can be dragged.
import { $, act, on, scene } from "./connection.js";
import { pagePoint } from "./screen.js";

const THICKNESS = 10, SHORTEST = 24;
const bars = $("bars");

// Where the track starts, its length, and the thumb's, in the page's pixels.
function measure({ axis, box: [left, top, width, height], share }) {
  const [start, length] = axis === "y" ? [top, height] : [left, width];
  return { start, length, thumb: Math.min(length, Math.max(SHORTEST, share * length)) };
}

function drag(event) {
  const thumb = event.target, index = [...bars.children].indexOf(thumb), bar = scene.bars[index];
  const { length, thumb: size } = measure(bar), from = pagePoint(event)[bar.axis];
  thumb.setPointerCapture(event.pointerId);
  thumb.onpointermove = (moved) => {
    const to = bar.at + (pagePoint(moved)[bar.axis] - from) / Math.max(1, length - size);
    act({ type: "scroll", bar: index, to: Math.max(0, Math.min(1, to)) });
  };
  thumb.onlostpointercapture = () => (thumb.onpointermove = null);
}
bars.addEventListener("pointerdown", drag);
bars.addEventListener("mousedown", (event) => event.preventDefault());

on("scene", () => {
  const shown = scene.viewport ? scene.bars : [];
  while (bars.children.length > shown.length) bars.lastChild.remove();
  shown.forEach((bar, index) => {
    const thumb = bars.children[index] ?? bars.appendChild(document.createElement("div"));
    const { start, length, thumb: size } = measure(bar), [left, top, width, height] = bar.box;
    const at = start + bar.at * (length - size);
    const box = bar.axis === "y"
      ? [left + width - THICKNESS, at, THICKNESS, size]
      : [at, top + height - THICKNESS, size, THICKNESS];
    ["left", "top", "width", "height"].forEach((side, n) => {
      thumb.style[side] = `${(100 * box[n]) / scene.viewport[n % 2]}%`;
    });
  });
});
