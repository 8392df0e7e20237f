// Files from the person to the page, and the page's downloads to the person.
import { $, beforeAllElse, focusPage, on, scene, send, showProblem, unsent } from "./connection.js";
import { offer } from "./offers.js";

const MAX_BYTES = 100 * 2 ** 20;
const PART_BYTES = 3 * 2 ** 18;
const SAVE_PAUSE_MS = 150;
const picker = $("files");
let chooser = null;

on("chooser", (notice) => {
  chooser = notice.chooser;
  Object.assign(picker, { multiple: chooser.multiple, accept: chooser.accept, value: "" });
  // The click that led here may be too long ago for the browser to open its picker unasked.
  offer("choose", true);
  picker.click();
});
$("choose").addEventListener("click", () => picker.click());
picker.addEventListener("cancel", () => (offer("choose", false), focusPage()));

const base64 = (blob) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
  reader.onerror = () => reject(reader.error);
  reader.readAsDataURL(blob);
});

async function sendFiles(files, number, total) {
  Object.assign($("sending"), { max: total || 1, value: 0 });
  offer("sending", true);
  try {
    for (const [index, file] of files.entries()) {
      for (let at = 0; at === 0 || at < file.size; at += PART_BYTES) {
        const part = file.slice(at, at + PART_BYTES);
        send({ type: "filepart", chooser: number, index, name: file.name.toWellFormed(), data: await base64(part) });
        while (unsent() > 4 * PART_BYTES) await new Promise((resolve) => setTimeout(resolve, 20));
        $("sending").value += part.size;
      }
    }
    send({ type: "filessent", chooser: number });
  } catch {
    showProblem("Nothing was sent: a file could not be read.");
  }
  offer("sending", false);
}

picker.addEventListener("change", () => {
  const files = [...picker.files], total = files.reduce((sum, file) => sum + file.size, 0);
  offer("choose", false);
  focusPage();
  if (total > MAX_BYTES) showProblem(`Nothing was sent: the limit is ${MAX_BYTES / 2 ** 20} MB.`);
  else beforeAllElse(() => sendFiles(files, chooser.number, total));
});

const link = (ticket) => Object.assign(document.createElement("a"), { href: `/download/${ticket}`, download: "" });

// A browser drops some of the downloads that start at the same moment.
let saving = Promise.resolve();
on("download", ({ ticket }) => {
  saving = saving.then(() => ticket && link(ticket).click())
    .then(() => new Promise((resolve) => setTimeout(resolve, SAVE_PAUSE_MS)));
});

on("scene", (before) => {
  if (JSON.stringify(before.downloads) === JSON.stringify(scene.downloads)) return;
  $("downloads").replaceChildren(...scene.downloads.map(({ name, ticket, problem }) => {
    const item = ticket ? link(ticket) : document.createElement("span");
    item.textContent = ticket ? `Save ${name}` : problem ? `${name} failed: ${problem}` : `Downloading ${name}`;
    return item;
  }));
  offer("downloads", scene.downloads.length > 0);
});
