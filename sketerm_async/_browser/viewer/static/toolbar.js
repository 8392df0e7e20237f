// The address, the buttons, and what is said about the connection and the load.
import { $, IS_PHONE, act, focusPage, on, scene, showProblem } from "./connection.js";

const address = $("address"), room = $("page").parentElement;

function showState(text, live) {
  $("state").textContent = text;
  $("state").classList.toggle("live", live);
}

// A narrow field shows the host first, which is what tells a real site from a false one.
function showAddress() {
  address.value = IS_PHONE ? (scene.url ?? "").replace(/^https:\/\//, "") : (scene.url ?? "");
}

const fit = (automatic) =>
  act({ type: "fit", width: room.clientWidth, height: room.clientHeight, is_automatic: automatic });

// Not by the height, which the keyboard changes.
let fitted;
function fitPhone() {
  const wanted = `${scene.page} ${room.clientWidth}`;
  if (!IS_PHONE || !scene.viewport || fitted === wanted) return;
  fitted = wanted;
  fit(true);
}
addEventListener("resize", fitPhone);

on("scene", (before) => {
  document.title = scene.title ? `${scene.title} · Viewer` : "Viewer";
  if (document.activeElement !== address || !(before.url || address.value)) showAddress();
  $("controls").disabled = !scene.interactive;
  $("close").hidden = !scene.popup;
  $("handback").hidden = !scene.awaited;
  $("loading").hidden = $("stop").hidden = !scene.loading;
  $("reload").hidden = scene.loading;
  $("state").classList.toggle("watching", !scene.interactive);
  if (before.problem !== scene.problem || before.url !== scene.url) showProblem(scene.problem);
  if (!scene.viewport) showState("Waiting", false);
  else showState(scene.loading ? "Loading" : scene.interactive ? "Live" : "Live, view only", true);
  fitPhone();
});

on("lost", () => {
  $("controls").disabled = true;
  fitted = null;
  showState("Reconnecting", false);
  showProblem("The connection was lost. Trying again.");
});

on("closed", (reason) => {
  $("controls").disabled = $("loading").hidden = true;
  showState("Disconnected", false);
  const refused = "Cannot connect. Open the whole link, with the part after #.";
  showProblem(reason || ("url" in scene ? "The connection was lost." : refused));
});

// Afterwards the keys are the page's again, or the next space would press the button once more.
for (const button of ["back", "forward", "reload", "stop", "close", "handback"]) {
  $(button).addEventListener("click", () => (act({ type: "press", button }), focusPage()));
}
on("resend", () => {
  if (confirm("This page came from a form. Send the form again?")) act({ type: "press", button: "resend" });
});
$("fit").addEventListener("click", () => (fit(false), focusPage()));
$("keyboard").addEventListener("click", () => $("keys").focus({ preventScroll: true }));

address.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  act({ type: "goto", url: address.value.trim().toWellFormed() });
  focusPage();
});
address.addEventListener("blur", showAddress);
document.querySelector("header").addEventListener("keydown", (event) => {
  if (event.key !== "Escape" && event.key !== "F6") return;
  event.preventDefault();
  focusPage();
});
