// Finding the box that scrolls, and scrolling it.
{
  const SCROLLS = /auto|scroll/;
  const SIDEWAYS = new Set(["page_left", "page_right"]);

  const windowBox = () => document.scrollingElement ?? document.documentElement;

  // Whether a person can scroll `el` along `axis`: "x", "y", or either if none is given.
  api.scrolls = (el, axis, style = getComputedStyle(el)) => {
    if (!SCROLLS.test(style.overflow) || el === document.documentElement) return false;
    // The body's overflow is usually handed on to the viewport.
    if (el === document.body && getComputedStyle(document.documentElement).overflow === "visible") return false;
    return (axis !== "x" && SCROLLS.test(style.overflowY) && el.scrollHeight > el.clientHeight + 1) ||
      (axis !== "y" && SCROLLS.test(style.overflowX) && el.scrollWidth > el.clientWidth + 1);
  };

  api.scrollerOf = (el, axis) => {
    for (let up = el; up; up = api.flatParent(up)) if (api.scrolls(up, axis)) return up;
    return windowBox();
  };

  const areaInView = (el) => {
    const { left, top, right, bottom } = el.getBoundingClientRect();
    return Math.max(0, Math.min(right, innerWidth) - Math.max(left, 0)) *
      Math.max(0, Math.min(bottom, innerHeight) - Math.max(top, 0));
  };

  const windowScrolls = (axis) => {
    const { max_x: maxX, max_y: maxY } = positionOf(windowBox());
    const isLocked = [document.documentElement, document.body]
      .some((el) => el && getComputedStyle(el)[axis === "x" ? "overflowX" : "overflowY"] === "hidden");
    return (axis === "x" ? maxX : maxY) > 1 && !isLocked;
  };

  // What a person means by scrolling `el`: itself, the largest box in it, or the one around it.
  api.mainScroller = (el, axis) => {
    const isRoot = el === document.documentElement;
    const modal = isRoot && [...document.querySelectorAll("dialog:modal, [aria-modal=true]")].findLast(api.isVisible);
    if (modal) return api.mainScroller(modal, axis);
    if (isRoot ? windowScrolls(axis) : api.scrolls(el, axis)) return api.scrollerOf(el, axis);
    const boxes = api.flatElements(el).filter((inner) => api.scrolls(inner, axis) && api.isVisible(inner));
    return boxes.sort((a, b) => areaInView(b) - areaInView(a))[0] ?? api.scrollerOf(el, axis);
  };

  api.axisOf = ({ dx, dy, to }) => (to ? (SIDEWAYS.has(to) ? "x" : "y") : dx && dy ? undefined : dx ? "x" : "y");

  // Offsets are negative in a box that starts at its right or its bottom.
  api.scrollRoom = (box) => {
    const { x, y, max_x: maxX, max_y: maxY } = positionOf(box);
    const style = getComputedStyle(box);
    const left = x < 0 || style.direction === "rtl" ? maxX + x : x;
    const above = y < 0 || (!y && style.flexDirection === "column-reverse") ? maxY + y : y;
    return { above, below: Math.max(0, maxY - above), left, right: Math.max(0, maxX - left) };
  };

  const positionOf = (box) => ({
    x: Math.round(box.scrollLeft),
    y: Math.round(box.scrollTop),
    max_x: box.scrollWidth - box.clientWidth,
    max_y: box.scrollHeight - box.clientHeight,
    viewport: box.clientHeight,
  });

  api.viewportCentre = () => [innerWidth >> 1, innerHeight >> 1];

  api.scrollPosition = () => positionOf(windowBox());

  // The page gets a frame afterwards, in which its scroll handlers run.
  api.scrollBox = async (box, { dx = 0, dy = 0, to }) => {
    box ??= windowBox();
    const before = positionOf(box);
    const [across, down] = [0.9 * box.clientWidth, 0.9 * box.clientHeight];
    const [left, top] = !to ? [dx, dy] : {
      top: [0, -box.scrollHeight], bottom: [0, box.scrollHeight], page_up: [0, -down],
      page_down: [0, down], page_left: [-across, 0], page_right: [across, 0],
    }[to];
    box.scrollBy({ left, top, behavior: "instant" });
    await api.nextFrame();
    return { before, after: positionOf(box), room: api.scrollRoom(box) };
  };

  // The window's position once a turn of the wheel has played out.
  api.scrollRest = async () => {
    let still = 0;
    const moved = () => (still = 0);
    addEventListener("scroll", moved, true);
    for (let frames = 0; still++ < 2 && frames < 60; frames++) await api.nextFrame();
    removeEventListener("scroll", moved, true);
    return api.scrollPosition();
  };
}
