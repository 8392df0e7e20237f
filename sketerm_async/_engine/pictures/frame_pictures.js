// Bringing each part of a frame into the window, where alone Chromium draws it.
{
  // Where the window is, and where on the page each frame that shows is.
  // `pageX` is `scrollX` as a picture counts it: from the left, also where the text runs leftwards.
  api.placeFrames = (refs, pageX) => ({
    home: { left: scrollX, top: scrollY },
    boxes: refs.map(api.elementOf).map((el) => {
      if (!el?.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return null;
      const { left, top, right, bottom } = el.getBoundingClientRect();
      return [left + pageX, top + scrollY, right + pageX, bottom + scrollY];
    }),
  });

  api.scrollHome = (home) => scrollTo({ ...home, behavior: "instant" });

  // The part is measured from the frame's corner. Gives its corners as shares of the window.
  api.showFramePart = async (ref, [x, y, width, height], home) => {
    const locate = () => {
      const box = api.elementOf(ref)?.getBoundingClientRect();
      return box && [box.left + x, box.top + y, box.left + x + width, box.top + y + height];
    };
    const fits = (at) => at[0] > -1 && at[1] > -1 && at[2] < innerWidth + 1 && at[3] < innerHeight + 1;
    api.scrollHome(home);
    let at = locate();
    if (at && !fits(at)) {
      // The middle is clear of fixed bars.
      const [left, top] = [(at[0] + at[2] - innerWidth) / 2, (at[1] + at[3] - innerHeight) / 2];
      scrollBy({ left: Math.round(left), top: Math.round(top), behavior: "instant" });
    }
    await api.seen();
    at = locate();
    return at && fits(at) ? at.map((edge, side) => edge / (side % 2 ? innerHeight : innerWidth)) : null;
  };

  api.meetsWindow = async (ref) => {
    const el = api.elementOf(ref);
    if (!el?.checkVisibility({ visibilityProperty: true })) return false;
    const shown = (await api.seen(el))?.intersectionRect;
    return Boolean(shown?.width && shown.height);
  };

  // By the third frame the first has left this process.
  api.painted = async () => {
    for (let frames = 0; frames < 3; frames++) await api.seen();
  };
}
