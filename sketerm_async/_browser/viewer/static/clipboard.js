// Pasting into the page, and putting what was copied there on the person's own clipboard.
import { $, act, focusPage, on, showProblem } from "./connection.js";
import { offer } from "./offers.js";

const MAX_CHARS = 250_000;
// How many of the page's copies this clipboard has caught up with. Until it has, a paste is of
// the page's copy, and never of the older text here.
let copies = 0;
let waiting = null;

$("keys").addEventListener("paste", (event) => {
  event.preventDefault();
  const text = event.clipboardData.getData("text/plain").toWellFormed();
  if (text.length > MAX_CHARS) showProblem(`Nothing was pasted: the limit is ${MAX_CHARS} characters.`);
  else act({ type: "paste", text, copies });
});

function settle() {
  copies = waiting?.number ?? copies;
  waiting = null;
  offer("copy", false);
}

async function write() {
  const copy = waiting;
  try {
    await navigator.clipboard.writeText(copy.text);
    if (waiting === copy) settle();
  } catch {
    // Some browsers allow it only within the click itself.
    offer("copy", true);
  }
}

on("copied", (copy) => {
  waiting = copy;
  if (copy.text === null) showProblem(`It was copied within the page only: the limit is ${MAX_CHARS} characters.`);
  else write();
});
$("copy").addEventListener("click", () => (write(), focusPage()));
// They may copy something newer elsewhere.
addEventListener("blur", settle);
