// The order desk in Vue: v-model, a list that is patched in place, and a teleported dialog.
import { createApp } from "vue/dist/vue.esm-bundler.js";
import { post } from "./post.js";

createApp({
  data: () => ({
    email: "", password: "", error: "", name: "",
    items: [], draft: "", delivery: "post", asking: false, status: "",
  }),
  methods: {
    async signIn() {
      Object.assign(this, await post("/session", { email: this.email, password: this.password }));
    },
    add() {
      this.items.push({ text: this.draft, gift: false });
      this.draft = "";
    },
    async send() {
      this.asking = false;
      this.status = (await post("/orders", { items: this.items, delivery: this.delivery })).status;
    },
  },
  template: `
    <form v-if="!name" @submit.prevent="signIn">
      <label>Email <input type="email" v-model.lazy="email"></label>
      <span id="secret">Password</span>
      <input type="password" aria-labelledby="secret" v-model="password">
      <button :disabled="!email || !password">Sign in</button>
      <p v-if="error" role="alert">{{ error }}</p>
    </form>
    <main v-else>
      <h1>Order for {{ name }}</h1>
      <input aria-label="New item" v-model="draft" @keyup.enter="add">
      <ul>
        <li v-for="(item, index) in items">
          {{ item.text }}
          <label><input type="checkbox" v-model="item.gift"> Gift</label>
          <button @click="items.splice(index, 1)">Remove</button>
        </li>
      </ul>
      <label>Delivery
        <select v-model="delivery">
          <option value="post">By post</option>
          <option value="bike">By bicycle</option>
        </select>
      </label>
      <button @click="asking = true">Send</button>
      <p v-if="status" role="status">{{ status }}</p>
      <Teleport to="body">
        <div v-if="asking" role="dialog" aria-label="Confirm" style="position: fixed; inset: 0">
          <button @click="send">Send</button>
        </div>
      </Teleport>
    </main>`,
}).mount("#app");
