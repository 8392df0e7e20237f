// Scrollbars over the picture, since a headless Chromium draws none. A thumb can be
// dragged, and a press on its track turns a page.
import { $, act, on, scene } from "./connection.js";
import { canvas, pagePoint } from "./screen.js";

const THICKNESS = 10, SHORTEST = 24, PAGE_SHARE = 0.875;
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

function turnPage(event) {
  const { x, y } = pagePoint(event);
  const index = event.target === canvas && !event.button ? (scene.bars ?? []).findLastIndex(({ axis, box: [left, top, width, height] }) =>
    x < left + width && y < top + height &&
    x >= left + (axis === "y" ? width - THICKNESS : 0) && y >= top + (axis === "x" ? height - THICKNESS : 0)) : -1;
  if (index < 0) return;
  event.preventDefault();
  event.stopPropagation();
  const bar = scene.bars[index], { start, length, thumb } = measure(bar);
  const way = Math.sign({ x, y }[bar.axis] - start - bar.at * (length - thumb));
  bar.at = Math.max(0, Math.min(1, bar.at + (way * PAGE_SHARE * bar.share) / (1 - bar.share)));
  act({ type: "scroll", bar: index, to: bar.at });
}
$("page").addEventListener("mousedown", turnPage, { capture: true });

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
