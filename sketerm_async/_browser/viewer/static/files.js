// Files from the person to the page, and the page's downloads to the person.
import { $, act, focusPage, on, scene, showProblem, unsent } from "./connection.js";
import { offer } from "./offers.js";

const MAX_BYTES = 100 * 2 ** 20;
const PART_BYTES = 3 * 2 ** 18;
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

picker.addEventListener("change", async () => {
  const files = [...picker.files], { number } = chooser;
  offer("choose", false);
  focusPage();
  if (files.reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) {
    return showProblem(`Nothing was sent: the limit is ${MAX_BYTES / 2 ** 20} MB.`);
  }
  try {
    for (const [index, file] of files.entries()) {
      for (let at = 0; at === 0 || at < file.size; at += PART_BYTES) {
        const data = await base64(file.slice(at, at + PART_BYTES));
        act({ type: "filepart", chooser: number, index, name: file.name.toWellFormed(), data });
        while (unsent() > 4 * PART_BYTES) await new Promise((resolve) => setTimeout(resolve, 20));
      }
    }
    act({ type: "filessent", chooser: number });
  } catch {
    showProblem("Nothing was sent: a file could not be read.");
  }
});

const link = (ticket) => Object.assign(document.createElement("a"), { href: `/download/${ticket}`, download: "" });

on("download", ({ ticket }) => ticket && link(ticket).click());

on("scene", (before) => {
  if (JSON.stringify(before.downloads) === JSON.stringify(scene.downloads)) return;
  $("downloads").replaceChildren(...scene.downloads.map(({ name, ticket, problem }) => {
    const item = ticket ? link(ticket) : document.createElement("span");
    item.textContent = ticket ? `Save ${name}` : problem ? `${name} failed: ${problem}` : `Downloading ${name}`;
    return item;
  }));
  offer("downloads", scene.downloads.length > 0);
});
