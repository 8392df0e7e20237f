// Marks the open step, moves between steps by the arrow keys, and enlarges pictures.
const steps = [...document.querySelectorAll("nav a")];
const current = () => steps.find((step) => step.hash === (location.hash || `#${document.querySelector(".first").id}`));

function mark() {
  for (const step of steps) step.ariaCurrent = step === current() ? "step" : null;
  current()?.scrollIntoView({ block: "nearest" });
}
addEventListener("hashchange", mark);
mark();

addEventListener("keydown", (event) => {
  const move = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
  const next = move && !(event.altKey || event.ctrlKey || event.metaKey) && steps[steps.indexOf(current()) + move];
  if (!next || document.querySelector("dialog").open) return;
  event.preventDefault();
  location.replace(next.hash);
  next.focus();
});

const large = document.querySelector("dialog");
for (const button of document.querySelectorAll("figure button")) {
  button.addEventListener("click", () => (large.replaceChildren(button.firstChild.cloneNode()), large.showModal()));
}
large.addEventListener("click", () => large.close());
