// Keys and text for the page, and the shortcuts that are the browser's own.
import { $, IS_MAC, IS_PHONE, act, on } from "./connection.js";
import { pickerTakes } from "./pickers.js";

const keys = $("keys");
const NAMED_KEY = new RegExp(
  "^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page(Up|Down)|Arrow(Up|Down|Left|Right)" +
    "|Shift|Control|Alt|Meta|F([1-9]|1[0-2]))$",
);
const BROWSER_SHORTCUTS = {
  f5: "reload", "ctrl+f5": "reload", "ctrl+r": "reload", f6: "address", "ctrl+l": "address",
  ...(IS_MAC ? { "ctrl+[": "back", "ctrl+]": "forward" } : { "alt+arrowleft": "back", "alt+arrowright": "forward" }),
};
// How a Mac moves and deletes in text, and the keys that do the same on Linux.
const MAC_EDITING = {
  "ctrl+arrowleft": ["Home"], "ctrl+arrowright": ["End"],
  "ctrl+arrowup": ["Home", "ctrl"], "ctrl+arrowdown": ["End", "ctrl"],
  "alt+arrowleft": ["ArrowLeft", "ctrl"], "alt+arrowright": ["ArrowRight", "ctrl"],
  "alt+backspace": ["Backspace", "ctrl"], "alt+delete": ["Delete", "ctrl"],
};

export function modifiers(event) {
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

function press(key, held = []) {
  for (const action of ["down", "up"]) act({ type: "key", action, key, modifiers: held });
}

// By physical key: what a key types can change between its down and its up.
const held = new Map();

function release(code, event) {
  if (!held.has(code)) return;
  act({ type: "key", action: "up", key: held.get(code), modifiers: modifiers(event) });
  held.delete(code);
}

keys.addEventListener("keydown", (event) => {
  const down = modifiers(event), shift = down.filter((name) => name === "shift");
  // On a layout with no Latin letters, a shortcut goes by the key's place.
  const letter = down.includes("ctrl") && /^\P{ASCII}$/u.test(event.key) && /^Key(.)$/.exec(event.code)?.[1];
  const key = letter ? letter.toLowerCase() : event.key;
  const chord = [...down.filter((name) => name !== "shift"), key.toLowerCase()].join("+");
  const pastes = chord === "ctrl+v" || (event.shiftKey && event.key === "Insert");
  const known = [...event.key].length === 1 || NAMED_KEY.test(event.key);
  if (pastes || !known || event.isComposing) return;
  event.preventDefault();
  if (pickerTakes(event)) return;
  const control = BROWSER_SHORTCUTS[chord], editing = IS_MAC && MAC_EDITING[chord];
  if (control === "address") return $("address").focus(), $("address").select();
  if (control) return $(control).click();
  if (editing) return press(editing[0], [...editing.slice(1), ...shift]);
  held.set(event.code, key);
  act({ type: "key", action: "down", key, modifiers: down });
  // A Mac reports no release for a key that was pressed with Command.
  if (IS_MAC && event.metaKey && event.key !== "Meta") release(event.code, event);
});
keys.addEventListener("keyup", (event) => release(event.code, event));

// A phone's keyboard may name no key, and say only what it did.
keys.addEventListener("beforeinput", (event) => {
  const key = { deleteContentBackward: "Backspace", insertLineBreak: "Enter" }[event.inputType];
  if (!key || keys.value) return;
  event.preventDefault();
  press(key);
});

// Whatever is not a key lands in the field: a dead key's accent, an input method's text.
function forwardText(event) {
  keys.classList.toggle("composing", Boolean(event.isComposing));
  if (event.isComposing || !keys.value) return;
  act({ type: "text", text: keys.value.toWellFormed() });
  keys.value = "";
}
keys.addEventListener("input", forwardText);
keys.addEventListener("compositionend", forwardText);
// What is being composed belongs to the field that has the focus now, and a press may move that.
for (const type of ["mousedown", "touchstart"]) addEventListener(type, forwardText, { capture: true });

keys.addEventListener("blur", () => {
  held.clear();
  act({ type: "release" });
});

// On a phone the keyboard comes and goes with the page's own focus.
on("field", (field) => {
  if (IS_PHONE && !document.activeElement.closest("#picker, dialog, header")) {
    if (field.takes_text) keys.focus({ preventScroll: true });
    else keys.blur();
  }
});
