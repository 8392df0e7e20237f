// An order desk in React: controlled fields, a keyed list and a dialog in a portal.
import { useState } from "react";
import { createPortal } from "react-dom";
import { createRoot } from "react-dom/client";
import { post } from "./post.js";

let nextId = 0;

function SignIn({ onDone }) {
  const [email, setEmail] = useState("");
  const [password, setPassword] = useState("");
  const [error, setError] = useState("");
  const submit = async (event) => {
    event.preventDefault();
    const answer = await post("/session", { email, password });
    if (answer.error) setError(answer.error);
    else onDone(answer.name);
  };
  return (
    <form onSubmit={submit}>
      <label>Email <input type="email" value={email} onChange={(e) => setEmail(e.target.value)} /></label>
      <label htmlFor="password">Password</label>
      <input id="password" type="password" value={password} onChange={(e) => setPassword(e.target.value)} />
      <button disabled={!email || !password}>Sign in</button>
      {error && <p role="alert">{error}</p>}
    </form>
  );
}

function Order({ name }) {
  const [items, setItems] = useState([]);
  const [draft, setDraft] = useState("");
  const [delivery, setDelivery] = useState("post");
  const [asking, setAsking] = useState(false);
  const [status, setStatus] = useState("");
  const add = (event) => {
    if (event.key !== "Enter") return;
    setItems([...items, { id: nextId++, text: draft, gift: false }]);
    setDraft("");
  };
  const toggle = (item) => setItems(items.map((it) => (it === item ? { ...it, gift: !it.gift } : it)));
  const send = async () => {
    setAsking(false);
    setStatus((await post("/orders", { items, delivery })).status);
  };
  return (
    <main>
      <h1>Order for {name}</h1>
      <input aria-label="New item" value={draft} onChange={(e) => setDraft(e.target.value)} onKeyDown={add} />
      <ul>
        {items.map((item) => (
          <li key={item.id}>
            {item.text}
            <label><input type="checkbox" checked={item.gift} onChange={() => toggle(item)} /> Gift</label>
            <button onClick={() => setItems(items.filter((it) => it !== item))}>Remove</button>
          </li>
        ))}
      </ul>
      <label>
        Delivery
        <select value={delivery} onChange={(e) => setDelivery(e.target.value)}>
          <option value="post">By post</option>
          <option value="bike">By bicycle</option>
        </select>
      </label>
      <button onClick={() => setAsking(true)}>Send</button>
      {status && <p role="status">{status}</p>}
      {asking && createPortal(
        <div role="dialog" aria-label="Confirm" style={{ position: "fixed", inset: 0 }}>
          <button onClick={send}>Send</button>
        </div>,
        document.body,
      )}
    </main>
  );
}

function App() {
  const [name, setName] = useState("");
  return name ? <Order name={name} /> : <SignIn onDone={setName} />;
}

createRoot(document.getElementById("app")).render(<App />);
