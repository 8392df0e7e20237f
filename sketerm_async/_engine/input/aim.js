// Where to point at an element, and a guard that stops a press which would land elsewhere.
{
  // A page that is not painted has no animation frames.
  const FRAME_FALLBACK_MS = 100;
  const SLOWEST_FRAME_MS = 2000;
  // An action that was cut short must not leave its guard on the page.
  const GUARD_MS = 10_000;
  const ALIGNMENTS = ["center", "end", "start"];
  const SHARES = [0.5, 0.35, 0.65, 0.2, 0.8, 0.1, 0.9, 0.02, 0.98];
  const PRESS_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick",
    "dblclick", "contextmenu"];
  const INTERACTIVE = "a[href], button, input, select, textarea, [role=button], [role=link]";
  const PAINT_ONLY =
    /^(offset|computedOffset|easing|composite|opacity|filter|fill|stroke.*|background.*|outline.*|.*[cC]olor|.*Shadow)$/;
  const TRANSFORMS = /^(transform|translate|rotate|scale)$/;
  const PLACED = ["transform", "translate", "left", "top", "right", "bottom", "marginLeft", "marginTop"];

  // Thrown while a check does not hold yet. The action is tried again.
  api.Unmet = class {
    constructor(check, why) {
      this.answer = { check, why };
    }
  };

  api.nextFrame = () =>
    new Promise((resolve) => {
      requestAnimationFrame(resolve);
      setTimeout(resolve, FRAME_FALLBACK_MS);
    });

  // Until the page's observers have been told what is in view. They are told together, in a task
  // that may come frames later, and of two changes in one batch many pages read only the first.
  api.seen = (el = document.documentElement) => {
    let observer;
    return new Promise((resolve) => {
      observer = new IntersectionObserver(([entry]) => resolve(entry));
      observer.observe(el);
      setTimeout(resolve, document.hidden ? FRAME_FALLBACK_MS : SLOWEST_FRAME_MS);
    }).finally(() => observer.disconnect());
  };

  // What an editor holds may have been filled in, so only its name is given.
  api.mention = (el) =>
    el.isContentEditable && !api.nameOf(el) ? api.roleOf(el) || el.localName : api.describe(el);

  const boxOfArea = (area) => {
    const image = api.imageOf(area)?.getBoundingClientRect();
    const numbers = area.coords.split(/[\s,;]+/).filter(Boolean).map(Number);
    if (!image || area.shape === "default") return image;
    const [x, y, radius] = numbers;
    const corners = /^circ/i.test(area.shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
    const [xs, ys] = [0, 1].map((axis) => corners.filter((_, at) => at % 2 === axis));
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    return new DOMRect(image.left + left, image.top + top, Math.max(...xs) - left, Math.max(...ys) - top);
  };

  api.boundsOf = (el) => (el.localName === "area" && boxOfArea(el)) || el.getBoundingClientRect();

  const boxesOf = (el) => {
    if (el.localName === "area") return [boxOfArea(el)].filter((box) => box?.width > 0);
    let source = el;
    if (getComputedStyle(el).display === "contents") {
      source = document.createRange();
      source.selectNodeContents(el);
      if (el.shadowRoot) return [...el.shadowRoot.children].flatMap(boxesOf);
    } else if (!el.checkVisibility({ visibilityProperty: true })) {
      return [];
    }
    // The box of a straight line leaves out its stroke.
    const stroked = (box) => (el.ownerSVGElement && (box.width > 0) !== (box.height > 0)
      ? new DOMRect(box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1) : box);
    const boxes = [...source.getClientRects()].map(stroked).filter((box) => box.width > 0 && box.height > 0);
    // A link around floated or positioned content has no area of its own.
    const isWrapper = !boxes.length && el.matches(INTERACTIVE) && getComputedStyle(el).overflow === "visible";
    return isWrapper ? [...el.children].flatMap(boxesOf) : boxes;
  };

  api.isVisible = (el) => boxesOf(el).length > 0;

  api.elementAt = (x, y) => {
    let el = document.elementFromPoint(x, y);
    while (el?.shadowRoot) {
      const root = el.shadowRoot;
      // Over slotted text the browser names the host, so look at what lies beneath the text.
      let inner = root.elementFromPoint(x, y);
      if (inner === el) inner = root.elementsFromPoint(x, y).find((under) => root.contains(under));
      if (!inner || !root.contains(inner)) break;
      el = inner;
    }
    return el;
  };

  const closest = (el, selector) => {
    while (el && !el.matches(selector)) el = api.flatParent(el);
    return el;
  };

  // Whether a press on `hit` is a press on `el`.
  const reaches = (hit, el) => {
    if (!hit) return false;
    if (api.flatContains(el, hit)) return true;
    if (hit.localName === "area") return api.imageOf(hit) === el;
    const taker = closest(hit, `label, ${INTERACTIVE}`);
    if (taker) return taker.control === el || taker === closest(el, INTERACTIVE);
    const face = api.faceOf(el);
    return Boolean(face) && api.flatContains(face, hit);
  };

  // A styled checkbox is often hidden, and people press its label.
  const surfacesOf = (el) =>
    [api.faceOf(el) ?? el, ...(el.matches("input:is([type=checkbox], [type=radio], [type=file])") ? el.labels : [])]
      .filter(api.isVisible);

  api.requireVisible = (el) => {
    const surfaces = surfacesOf(el);
    if (!surfaces.length) throw new api.Unmet("visible", `${api.mention(el)} is not visible`);
    return surfaces;
  };

  api.isEnabled = (el) => !api.isDisabled(el.control ?? el) && !closest(el, "button")?.disabled;

  api.requireEnabled = (el) => {
    if (!api.isEnabled(el)) throw new api.Unmet("enabled", `${api.mention(el)} is not enabled`);
  };

  // Watching an element costs frames, so it is done only where something could be moving it: a
  // running animation that shifts boxes, or an inline position, which is how scripts animate.
  const mayMove = (el) => {
    const roots = new Set();
    for (let up = el; up; up = api.flatParent(up)) {
      if (up.hasAttribute("style") && PLACED.some((name) => up.style?.[name])) return true;
      roots.add(up.getRootNode());
    }
    return [...roots].flatMap((root) => root.getAnimations()).some(({ playState, effect }) => {
      if (playState !== "running" || !effect?.target) return false;
      const carries = !effect.pseudoElement && api.flatContains(effect.target, el);
      return effect.getKeyframes().flatMap(Object.keys).some((name) =>
        !PAINT_ONLY.test(name) && (carries || !TRANSFORMS.test(name)));
    });
  };

  api.requireSteady = async (el) => {
    const place = () => JSON.stringify(el.getBoundingClientRect());
    const before = place();
    // An animation that has just begun stands still for its first frames.
    const starting = document.getAnimations().some((animation) => animation.pending);
    for (let frames = starting ? 4 : 2; frames; frames--) {
      await api.nextFrame();
      if (place() !== before) throw new api.Unmet("steady", `${api.mention(el)} is still moving`);
    }
  };

  const pointsOn = (surface, position) => {
    if (position) {
      const { left, top } = api.boundsOf(surface);
      return [[left + surface.clientLeft + position[0], top + surface.clientTop + position[1]].map(Math.round)];
    }
    const points = [];
    for (const box of boxesOf(surface)) {
      const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
      const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
      if (left >= right || top >= bottom) continue;
      points.push([(left + right) / 2, (top + bottom) / 2]);
      // The middle of "I accept the terms" may be a link.
      if (surface.localName === "label") points.push([left + 2, (top + bottom) / 2]);
    }
    return points.map((point) => point.map(Math.floor));
  };

  // For a shape whose middle is not part of it: a ring, a country on a map, a clipped box.
  const pointsAcross = (surface) =>
    boxesOf(surface).flatMap(({ left, top, width, height }) =>
      SHARES.flatMap((down) =>
        SHARES.map((along) => [left + along * width, top + down * height].map(Math.floor))));

  // Whether a press would reach `el` with no scrolling.
  api.isExposed = (el) =>
    surfacesOf(el).flatMap((surface) => pointsOn(surface)).some((at) => reaches(api.elementAt(...at), el));

  // The banner, not the word in it that happens to be over the point.
  const coverName = (hit, el) => {
    let cover = hit;
    for (let up = hit; up && !api.flatContains(up, el); up = api.flatParent(up)) {
      if (getComputedStyle(up).position !== "static") cover = up;
    }
    return api.mention(cover) + (cover.id ? ` (#${cover.id.slice(0, 80).toWellFormed()})` : "");
  };

  const obstacle = (el, hit) => {
    const name = api.mention(el);
    if (!hit) return new api.Unmet("visible", `${name} is outside the viewport`);
    const modal = document.querySelector("dialog:modal");
    if (modal && !api.flatContains(modal, el)) hit = modal;
    return api.flatContains(hit, el)
      ? new api.Unmet("uncovered", `${name} is clipped or takes no pointer events`)
      : new api.Unmet("uncovered", `${name} is covered by ${coverName(hit, el)}`);
  };

  api.reveal = (el, block = "center") => {
    if (el.localName === "area") el = api.imageOf(el) ?? el;
    const boxed = el.getClientRects().length ? el : api.flatParent(el) ?? el;
    boxed.scrollIntoView({ block, inline: "center", behavior: "instant" });
  };

  // In an element that is larger than the box that scrolls it.
  const revealPoint = (surface, position) => {
    for (let box = surface; box !== (document.scrollingElement ?? document.documentElement); ) {
      box = api.scrollerOf(api.flatParent(box));
      const view = box === document.scrollingElement ? new DOMRect(0, 0, innerWidth, innerHeight) : box.getBoundingClientRect();
      const [[x, y]] = pointsOn(surface, position);
      const left = x < view.left || x >= view.right ? x - view.left - view.width / 2 : 0;
      const top = y < view.top || y >= view.bottom ? y - view.top - view.height / 2 : 0;
      box.scrollBy({ left, top, behavior: "instant" });
    }
  };

  // A point of this frame's viewport where a press reaches `el`. `realign` counts the times that
  // an outer frame found the point out of reach; scrolling from in here moves that frame too.
  api.aim = async (el, { position, force, realign, still }) => {
    const surfaces = api.requireVisible(el);
    if (realign && !still) {
      api.reveal(surfaces[0], ALIGNMENTS[(realign - 1) % ALIGNMENTS.length]);
      await api.nextFrame();
    }
    if (!force && mayMove(surfaces[0])) await api.requireSteady(surfaces[0]);
    let blocker = null;
    // A sticky header covers an element at one scroll position and not at another.
    for (const block of still ? [null] : [null, ...ALIGNMENTS]) {
      for (const surface of surfaces) {
        if (block) api.reveal(surface, block);
        if (block && position) revealPoint(surface, position);
        for (const point of pointsOn(surface, position)) {
          const hit = api.elementAt(...point);
          if (force ? hit : reaches(hit, el)) return point;
          blocker = hit ?? blocker;
        }
      }
    }
    // Shapes and areas overlap their like by design, and a person presses the part that shows.
    const isShape = el.ownerSVGElement || el.localName === "area";
    if (blocker && !position && (isShape || api.flatContains(blocker, el))) {
      const point = surfaces.flatMap(pointsAcross).find((at) => reaches(api.elementAt(...at), el));
      if (point) return point;
    }
    throw obstacle(el, blocker);
  };

  let guard = null;
  let drops = 0;

  // An attempt can outlive an action that was cancelled, and must not set a guard then.
  api.untilDropped = () => {
    const before = drops;
    return () => drops === before;
  };

  // The first of `types` to arrive is judged by `allows`. If it fails, none gets to the page.
  api.guard = (types, allows) => {
    api.dropGuard();
    const mine = (guard = { blocked: null, stop: new AbortController() });
    const judge = (event) => {
      if (!event.isTrusted) return;
      mine.blocked ??= !allows(event);
      if (!mine.blocked) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    for (const type of types) {
      addEventListener(type, judge, { capture: true, signal: mine.stop.signal });
    }
    mine.timer = setTimeout(() => mine.stop.abort(), GUARD_MS);
  };

  // A hover style that swaps a picture leaves its element without a size until that has loaded.
  const fellThrough = (event, el) => {
    const [target] = event.composedPath();
    // An event does not tell its way into a closed root.
    return target instanceof Element && target.shadowRoot?.mode !== "closed" && !reaches(target, el) &&
      !target.shadowRoot?.contains(el);
  };

  // The pointer's arrival can open a tooltip over the target, and a list can shift meanwhile.
  api.guardPress = (el, isCurrent) => {
    api.guard(PRESS_EVENTS, (event) =>
      isCurrent() && reaches(api.elementAt(event.clientX, event.clientY), el) && !fellThrough(event, el));
    guardRelease(el, guard);
  };

  // That can also happen while the button is down, and the click then goes
  // elsewhere. It counts as a miss, unless the page has acted already.
  const guardRelease = (el, mine) => {
    const options = { capture: true, once: true, signal: mine.stop.signal };
    let reacted = false;
    const observer = new MutationObserver(() => (reacted = true));
    mine.stop.signal.addEventListener("abort", () => observer.disconnect());
    addEventListener("pointerdown", () =>
      observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true }), options);
    addEventListener("gotpointercapture", () => (reacted = true), options);
    addEventListener("mouseup", (event) => {
      if (!reacted && !event.button && fellThrough(event, el)) mine.blocked = true;
    }, options);
  };

  // Whether the guard had to stop the input.
  api.dropGuard = () => {
    const blocked = Boolean(guard?.blocked);
    guard?.stop.abort();
    clearTimeout(guard?.timer);
    guard = null;
    drops++;
    return blocked;
  };

  // The same after a frame, by when a load that the input asked for has begun.
  api.settleGuard = () => api.nextFrame().then(api.dropGuard);

  // Points of the frame that `ref` holds, as points of this one.
  api.outOfFrame = (ref, points) => {
    const owner = api.elementOf(ref);
    if (!owner) return null;
    const box = owner.getBoundingClientRect();
    const style = getComputedStyle(owner);
    const scale = [box.width / owner.offsetWidth || 1, box.height / owner.offsetHeight || 1];
    const inset = [
      owner.clientLeft + parseFloat(style.paddingLeft), owner.clientTop + parseFloat(style.paddingTop),
    ];
    return points.map(([x, y]) =>
      [box.left + (inset[0] + x) * scale[0], box.top + (inset[1] + y) * scale[1]]);
  };

  // Carries an aim from the frame that `ref` holds into this one.
  api.aimThrough = async (ref, inner, { force, guarded }) => {
    const owner = api.elementOf(ref);
    const isWanted = api.untilDropped();
    try {
      if (!owner) throw new api.Unmet("attached", "its frame has left the page");
      api.requireVisible(owner);
      // Chromium routes input between frames by what it last painted.
      await api.requireSteady(owner);
      const point = api.outOfFrame(ref, [inner])[0].map(Math.round);
      const hit = api.elementAt(...point);
      if (force ? !hit : hit !== owner) throw obstacle(owner, hit);
      if (guarded && isWanted()) api.guard(PRESS_EVENTS, () => false);
      return { point };
    } catch (error) {
      if (error instanceof api.Unmet) return error.answer;
      throw error;
    }
  };
}
