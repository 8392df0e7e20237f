// Gets an element ready for its picture. Gives how much of each side the boxes around it cut off.
(el, seconds) => {
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const own = el.getBoundingClientRect();
  const cut = { left: 0, top: 0, right: 0, bottom: 0 };
  const around = new Set([el]);
  let isCarried = !/fixed|absolute/.test(getComputedStyle(el).position);
  for (let up = parentOf(el); up; up = parentOf(up)) {
    around.add(up);
    const { overflowX, overflowY, position } = getComputedStyle(up);
    const box = up.getBoundingClientRect();
    const clips = isCarried && up !== document.body && up !== document.documentElement;
    isCarried &&= !/fixed|absolute/.test(position);
    if (clips && overflowX !== "visible") {
      cut.left = Math.max(cut.left, box.left - own.left);
      cut.right = Math.max(cut.right, own.right - box.right);
    }
    if (clips && overflowY !== "visible") {
      cut.top = Math.max(cut.top, box.top - own.top);
      cut.bottom = Math.max(cut.bottom, own.bottom - box.bottom);
    }
  }
  // An animation changes no attribute, and ends by itself if the caller is cancelled.
  globalThis.faded = [...document.body?.querySelectorAll("*") ?? []].filter((other) => {
    if (around.has(other) || el.contains(other) || !/fixed|sticky/.test(getComputedStyle(other).position)) return false;
    const { x, y, width, height } = other.getBoundingClientRect();
    return other.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  }).map((other) => other.animate({ opacity: [0, 0] }, 1000 * seconds));
  return [cut.left, cut.top, cut.right, cut.bottom];
}
