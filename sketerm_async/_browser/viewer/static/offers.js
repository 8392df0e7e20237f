// The bar of things that wait for a click of the person's.
import { $ } from "./connection.js";

export function offer(id, isShown) {
  $(id).hidden = !isShown;
  $("offers").hidden = ["choose", "copy", "downloads", "sending"].every((each) => $(each).hidden);
}
