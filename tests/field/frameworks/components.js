// The order desk as Lit components: nested shadow roots, slotted labels and a dropdown of roles.
import { LitElement, html } from "lit";
import { live } from "lit/directives/live.js";
import { post } from "./post.js";

const define = (tag, defaults, render) =>
  customElements.define(tag, class extends LitElement {
    static properties = Object.fromEntries(Object.keys(defaults).map((name) => [name, {}]));
    constructor() {
      super();
      Object.assign(this, defaults);
    }
    render() {
      return render(this);
    }
  });

const emit = (host, detail) => host.dispatchEvent(new CustomEvent("update", { detail }));

define("x-button", { off: false }, (host) => html`<button ?disabled=${host.off}><slot></slot></button>`);

define("x-field", { type: "text", value: "" }, (host) => html`
  <label for="field"><slot></slot></label>
  <input id="field" type=${host.type} .value=${live(host.value)} @input=${(e) => emit(host, e.target.value)}>`);

define("x-switch", { on: false }, (host) => html`
  <span role="checkbox" tabindex="0" aria-checked=${host.on} @click=${() => emit(host, !host.on)}>
    <slot></slot>
  </span>`);

define("x-choice", { label: "", options: {}, value: "", open: false }, (host) => html`
  <span id="label">${host.label}</span>
  <button role="combobox" aria-labelledby="label" aria-controls="options" aria-expanded=${host.open}
    @click=${() => (host.open = !host.open)}>${host.options[host.value]}</button>
  <div role="listbox" id="options" ?hidden=${!host.open}>
    ${Object.entries(host.options).map(([value, text]) => html`
      <div role="option" @click=${() => ((host.open = false), emit(host, value))}>${text}</div>`)}
  </div>`);

define("x-desk", {
  email: "", password: "", error: "", name: "", items: [], draft: "", delivery: "post", status: "",
}, (desk) => {
  const bind = (name) => (event) => (desk[name] = event.detail);
  const dialog = () => desk.renderRoot.querySelector("dialog");
  const signIn = async () =>
    Object.assign(desk, await post("/session", { email: desk.email, password: desk.password }));
  const add = (event) => {
    if (event.key !== "Enter") return;
    desk.items = [...desk.items, { text: desk.draft, gift: false }];
    desk.draft = "";
  };
  const send = async () => {
    dialog().close();
    desk.status = (await post("/orders", { items: desk.items, delivery: desk.delivery })).status;
  };
  const row = (item) => html`
    <li>
      ${item.text}
      <x-switch .on=${item.gift} @update=${(e) => ((item.gift = e.detail), desk.requestUpdate())}>Gift</x-switch>
      <x-button @click=${() => (desk.items = desk.items.filter((it) => it !== item))}>Remove</x-button>
    </li>`;
  if (!desk.name) {
    return html`
      <x-field type="email" .value=${desk.email} @update=${bind("email")}>Email</x-field>
      <x-field type="password" .value=${desk.password} @update=${bind("password")}>Password</x-field>
      <x-button .off=${!desk.email || !desk.password} @click=${signIn}>Sign in</x-button>
      ${desk.error && html`<p role="alert">${desk.error}</p>`}`;
  }
  return html`
    <main>
      <h1>Order for ${desk.name}</h1>
      <x-field .value=${desk.draft} @update=${bind("draft")} @keydown=${add}>New item</x-field>
      <ul>${desk.items.map(row)}</ul>
      <x-choice label="Delivery" .options=${{ post: "By post", bike: "By bicycle" }}
        .value=${desk.delivery} @update=${bind("delivery")}></x-choice>
      <x-button @click=${() => dialog().showModal()}>Send</x-button>
      ${desk.status && html`<p role="status">${desk.status}</p>`}
      <dialog aria-label="Confirm"><x-button @click=${send}>Send</x-button></dialog>
    </main>`;
});

document.getElementById("app").append(document.createElement("x-desk"));
