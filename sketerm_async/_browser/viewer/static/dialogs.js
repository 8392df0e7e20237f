// The page's questions, and a site's request for a login. Each says who is asking.
import { $, act, focusPage, on, scene } from "./connection.js";

const onEnter = (field, then) =>
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    then();
  });

function showDialog(dialog) {
  if ($("dialog").open) $("dialog").close(), focusPage();
  if (!dialog || !scene.interactive) return;
  const leaving = dialog.type === "beforeunload";
  $("asker").textContent = `${URL.canParse(dialog.origin) && new URL(dialog.origin).host || "The page"} asks`;
  $("question").textContent = leaving ? "Leave this page? What you entered may be lost." : dialog.message;
  Object.assign($("reply"), { hidden: dialog.type !== "prompt", value: dialog.default_text });
  $("dismiss").hidden = dialog.type === "alert";
  $("dialog").showModal();
  $("reply").select();
}

function answer(accept) {
  act({ type: "answer", number: scene.dialog.number, accept, text: $("reply").value.toWellFormed() });
}
$("accept").addEventListener("click", () => answer(true));
$("dismiss").addEventListener("click", () => answer(false));
$("dialog").addEventListener("cancel", () => answer(false));
onEnter($("reply"), () => answer(true));

function showLogin(origin) {
  if ($("login").open) $("login").close(), focusPage();
  $("password").value = "";
  if (!origin) return;
  $("realm").textContent = `Sign in to ${origin}`;
  $("unsafe").hidden = origin.startsWith("https:");
  $("login").showModal();
}

function signIn() {
  const [username, password] = ["username", "password"].map((id) => $(id).value.toWellFormed());
  act({ type: "signin", origin: scene.sign_in[0], username, password });
  showLogin(null);
}
$("enter").addEventListener("click", signIn);
$("leave").addEventListener("click", () => showLogin(null));
onEnter($("username"), () => $("password").focus());
onEnter($("password"), signIn);

on("scene", (before) => {
  if (JSON.stringify(before.dialog) !== JSON.stringify(scene.dialog) || before.page !== scene.page) showDialog(scene.dialog);
  if (String(before.sign_in ?? null) !== String(scene.sign_in)) showLogin(scene.sign_in?.[0]);
});
on("closed", () => (showDialog(null), showLogin(null)));
