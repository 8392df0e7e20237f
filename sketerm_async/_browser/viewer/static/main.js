// Each module listens for what concerns it. Only then is the socket opened.
import { connect } from "./connection.js";
import "./clipboard.js";
import "./dialogs.js";
import "./files.js";
import "./keyboard.js";
import "./mouse.js";
import "./pickers.js";
import "./screen.js";
import "./scrollbars.js";
import "./toolbar.js";
import "./touch.js";

connect();
