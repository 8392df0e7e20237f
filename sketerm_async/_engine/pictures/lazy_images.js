// Loading the pictures that a page puts off until they are near the window.
{
  const MAX_SCREENS = 100;
  const WAITING = "img:is(:not([src]), [src=''], [src^='data:'], [data-src]):not([srcset])";

  const arrival = (el) => new Promise((resolve) => {
    for (const type of ["load", "error"]) el.addEventListener(type, resolve, { once: true });
  });

  // A script's own loader goes by the window, so the window visits each picture that it holds back.
  const visit = async (images, until) => {
    const from = { left: scrollX, top: scrollY };
    const screens = images.map((img) => img.getBoundingClientRect().top)
      .filter((top) => top < 0 || top > innerHeight)
      .map((top) => Math.floor((top + scrollY) / innerHeight));
    for (const screen of [...new Set(screens)].slice(0, MAX_SCREENS)) {
      if (performance.now() > until) break;
      scrollTo({ top: screen * innerHeight + 1, behavior: "instant" });
      await api.seen().then(api.nextFrame).then(api.nextFrame);
    }
    if (screens.length) scrollTo({ ...from, behavior: "instant" });
  };

  api.loadPictures = async (patience) => {
    const until = performance.now() + 1000 * patience;
    const shown = (selector) => api.flatElements().filter((el) => el.matches(selector) && el.checkVisibility());
    const lazy = shown(":is(img, iframe)[loading=lazy i]");
    const frames = lazy.filter((el) => el.src && el.contentDocument?.URL === "about:blank").map(arrival);
    for (const el of lazy) el.loading = "eager";
    const held = shown(WAITING);
    if (window === top) await visit(held, until);
    const images = [...lazy, ...held].filter((el) => el.localName === "img");
    await Promise.race([
      Promise.allSettled([...frames, ...images.map((img) => img.decode())]),
      new Promise((resolve) => setTimeout(resolve, until - performance.now())),
    ]);
    for (const el of lazy) el.loading = "lazy";
  };
}
