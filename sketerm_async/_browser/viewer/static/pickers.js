// A field's calendar, colour picker or suggestions, which the picture cannot show.
import { $, act, focusPage, on, scene } from "./connection.js";

const panel = $("picker"), list = $("options"), field = $("value");
const room = panel.parentElement;
let pressed = { x: 0, y: 0 };

$("screen").addEventListener("pointerdown", (event) => {
  const box = room.getBoundingClientRect();
  pressed = { x: event.clientX - box.left, y: event.clientY - box.top };
  panel.hidden = true;
});

function close() {
  panel.hidden = true;
  focusPage();
}

function choose(value) {
  act({ type: "choose", value });
  close();
}

function option([value, label]) {
  const item = document.createElement("div");
  item.setAttribute("role", "option");
  item.textContent = label && label !== value ? `${value} (${label})` : value;
  item.addEventListener("mousedown", (event) => event.preventDefault());
  item.addEventListener("click", () => choose(value));
  return item;
}

on("field", ({ picker }) => {
  const isList = picker?.type === "list";
  if (!picker) return void (panel.hidden ||= !list.hidden);
  // The answer to a letter may come after the arrow keys that followed it.
  const chosen = !panel.hidden && list.querySelector("[aria-selected=true]")?.textContent;
  Object.assign(list, { hidden: !isList }).replaceChildren(...(picker.options ?? []).map(option));
  [...list.children].find((item) => item.textContent === chosen)?.setAttribute("aria-selected", "true");
  $("valued").hidden = isList;
  panel.hidden = false;
  const below = pressed.y + 20 + panel.offsetHeight <= room.clientHeight;
  panel.style.left = `${Math.max(0, Math.min(pressed.x - 20, room.clientWidth - panel.offsetWidth))}px`;
  panel.style.top = `${Math.max(0, below ? pressed.y + 20 : pressed.y - 20 - panel.offsetHeight)}px`;
  if (isList) return;
  field.type = picker.type;
  Object.assign(field, { min: picker.min, max: picker.max, step: picker.step, value: picker.value });
  field.focus({ preventScroll: true });
  try {
    field.showPicker();
  } catch {
    // Their click was too long ago. The field has a button of its own for it.
  }
});

field.addEventListener("change", () => act({ type: "choose", value: field.value }));
$("valued").addEventListener("submit", (event) => (event.preventDefault(), choose(field.value)));
panel.addEventListener("keydown", (event) => event.key === "Escape" && close());
on("scene", (before) => (before.url !== scene.url || before.page !== scene.page) && (panel.hidden = true));

// Whether a key was for the list of suggestions.
export function pickerTakes({ key }) {
  if (panel.hidden || list.hidden) return false;
  const items = [...list.children], chosen = list.querySelector("[aria-selected=true]");
  if (key === "ArrowDown" || key === "ArrowUp") {
    const next = items.at((items.indexOf(chosen) + (key === "ArrowDown" ? 1 : chosen ? -1 : 0)) % items.length);
    chosen?.removeAttribute("aria-selected");
    next.setAttribute("aria-selected", "true");
    next.scrollIntoView({ block: "nearest" });
  } else if (key === "Enter" && chosen) chosen.click();
  else if (key === "Escape") close();
  else return false;
  return true;
}
