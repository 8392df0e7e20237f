// Each widget as its own manual sets it up. `mount.NAME()` shows one, and `truth()` asks it.
import { python } from "@codemirror/lang-python";
import * as Radix from "@radix-ui/react-select";
import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { basicSetup, EditorView } from "codemirror";
import CodeMirror5 from "codemirror5";
import "codemirror5/addon/edit/closebrackets";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/python/python";
import Dropzone from "dropzone";
import IMask from "imask";
import Inputmask from "inputmask";
import Quill from "quill";
import "quill/dist/quill.snow.css";
import { createRoot } from "react-dom/client";
import Select from "react-select";
import Sortable from "sortablejs";

const box = document.getElementById("box");
const add = (html) => (box.insertAdjacentHTML("beforeend", html), box.lastElementChild);
const FRUIT = ["Apple", "Banana", "Cherry"];
let chosen = null;

const reactSelect = (options) => () => {
  const choices = FRUIT.map((label) => ({ label, value: label.toLowerCase() }));
  const choose = (picked) => (chosen = [picked].flat().map(({ value }) => value).join());
  createRoot(box).render(<Select aria-label="Fruit" options={choices} onChange={choose} {...options} />);
  return () => chosen;
};

const WIDGETS = {
  codemirror5() {
    const options = { mode: "python", lineNumbers: true, autoCloseBrackets: true };
    const editor = CodeMirror5.fromTextArea(add("<textarea>old</textarea>"), options);
    return () => editor.getValue();
  },
  codemirror6() {
    const tall = EditorView.theme({ "&": { height: "300px" } });
    const view = new EditorView({ doc: "old", extensions: [basicSetup, python(), tall], parent: box });
    return () => view.state.doc.toString();
  },
  quill() {
    const quill = new Quill(add("<div>old</div>"), { theme: "snow", placeholder: "Write" });
    return () => quill.getText().slice(0, -1);
  },
  tiptap() {
    const editor = new Editor({ element: box, extensions: [StarterKit], content: "<p>old</p>" });
    return () => editor.getText({ blockSeparator: "\n" });
  },
  xterm() {
    const terminal = new Terminal({ rows: 8 });
    terminal.open(box);
    terminal.write("Welcome\r\n\r\n$ ");
    terminal.onData((keys) => terminal.write(keys === "\r" ? "\r\n  no such command\r\n$ " : keys));
  },
  imask() {
    const mask = IMask(add("<input>"), { mask: "000-0000", lazy: false });
    return () => mask.value;
  },
  inputmask() {
    const field = add("<input>");
    Inputmask("999-9999").mask(field);
    return () => field.value;
  },
  radix() {
    createRoot(box).render(
      <Radix.Root onValueChange={(value) => (chosen = value)}>
        <Radix.Trigger aria-label="Fruit"><Radix.Value placeholder="Pick" /></Radix.Trigger>
        <Radix.Portal><Radix.Content><Radix.Viewport>
          {FRUIT.map((name) => (
            <Radix.Item key={name} value={name.toLowerCase()}><Radix.ItemText>{name}</Radix.ItemText></Radix.Item>
          ))}
        </Radix.Viewport></Radix.Content></Radix.Portal>
      </Radix.Root>,
    );
    return () => chosen;
  },
  react_select: reactSelect({}),
  react_select_fixed: reactSelect({ isSearchable: false }),
  react_select_multi: reactSelect({ isMulti: true }),
  sortable() {
    const list = add(`<ul>${FRUIT.map((name) => `<li style="padding:12px">${name}`).join("")}</ul>`);
    Sortable.create(list);
    return () => Array.from(list.children, (item) => item.textContent);
  },
  dropzone() {
    const options = { url: "/upload", clickable: false, autoProcessQueue: false };
    const zone = new Dropzone(add("<div style='height:200px'>Drop files here</div>"), options);
    return () => zone.files.map((file) => file.fullPath ?? file.name).sort();
  },
};

window.truth = WIDGETS[location.hash.slice(1)]();
