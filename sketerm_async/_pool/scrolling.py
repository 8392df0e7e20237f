"""Scrolling a page to its end or pressing its "Load more", so that it shows what it holds back."""

import anyio

from .._browser.base.faces import core_of
from .._browser.base.navigation import settle
from .._browser.page import Page
from .._wire.errors import FailedError, SketermTimeoutError
from .._wire.page.settling import DROPPED_BY_SCROLLING, MORE_TO_SCROLL
from .._wire.page.wanted import parse_wanted

# What a page at its end gets to add more, as from a timer.
_GROWTH_SECONDS = 1.5
_LOOK_INTERVAL = 0.1
_MIN_DROPPED_LINES = 5
_PRESS_SECONDS = 5.0

# A screen at a time, since content may wait to be seen. Lists often scroll in a box of their own.
_TO_THE_END = """async () => {
  // Until the page's observers have been told: late on a busy machine, and never in a hidden page.
  let patience = document.hidden ? 100 : 2000;
  const seen = () => new Promise((done) => {
    const timer = setTimeout(() => done((patience = 100)), patience);
    new IntersectionObserver((_, observer) => {
      observer.disconnect();
      done(clearTimeout(timer));
    }).observe(document.documentElement);
  });
  const isBox = (each) =>
    each.scrollHeight > each.clientHeight && each.clientHeight > innerHeight / 4 &&
    /auto|scroll/.test(getComputedStyle(each).overflowY);
  const boxes = [...document.querySelectorAll("body, body *")].filter(isBox).slice(0, 5);
  for (const box of [document.scrollingElement, ...boxes].filter(Boolean)) {
    if (boxes.includes(box)) box.scrollIntoView({ block: "end", behavior: "instant" });
    const end = box.scrollHeight;
    // What loads more may act only as it comes into view, and may never have left it.
    box.scrollBy({ top: -box.clientHeight, behavior: "instant" });
    await seen();
    const step = Math.max(Math.min(box.clientHeight, innerHeight), (end - box.scrollTop) / 100, 1);
    for (let top = box.scrollTop; top < end; top += step) {
      box.scrollTo({ top: top + step, behavior: "instant" });
      await seen();
    }
  }
}"""
# A "Load more" that is only a link must not take the page's own content away.
_STAY = """(isOn) => {
  const stay = (event) => void (event.destination.sameDocument || event.preventDefault());
  window.navigation.onnavigate = isOn ? stay : null;
}"""
_TEXT = "() => document.body?.innerText ?? ''"


async def scroll(
    page: Page, rounds: int, timeout: float, button: str | None = None
) -> tuple[str, ...]:
    """Scroll until the page's text stops growing, at most `rounds` times. Returns the warnings.

    Whenever the page shows `button`, that is pressed instead.
    """
    deadline = anyio.current_time() + timeout
    first = lines = await _lines(page)
    warnings: tuple[str, ...] = (MORE_TO_SCROLL,)
    for _ in range(rounds):
        before = lines
        if (is_pressed := bool(button) and await _press(page, button or "", deadline)) is None:
            break
        if not is_pressed:
            await page.evaluate(_TO_THE_END)
        limit = anyio.current_time() + _GROWTH_SECONDS
        while True:
            await settle(core_of(page), max(deadline - anyio.current_time(), 1))
            lines = await _lines(page)
            if len(lines) > len(before) or anyio.current_time() >= limit:
                break
            await anyio.sleep(_LOOK_INTERVAL)
        # The last item may take the button's place.
        news = len(set(lines) - set(before))
        if len(lines) <= len(before) and news < (1 if is_pressed else _MIN_DROPPED_LINES):
            warnings = ()
            break
        if anyio.current_time() >= deadline:
            break
    is_dropping = len(set(first) - set(lines)) >= _MIN_DROPPED_LINES
    return (*warnings, DROPPED_BY_SCROLLING) if is_dropping else warnings


async def _press(page: Page, button: str, deadline: float) -> bool | None:
    """False if it is not there. None if it cannot be pressed, as when a banner covers it."""
    kind, value = parse_wanted(button)
    named = page.locator(value) if kind == "selector" else page.get_by_text(value)
    # In a page's text, the words may come before the button as well.
    target = named.filter(visible=True).last
    if not await target.count() or not await target.is_enabled():
        return False
    left = max(deadline - anyio.current_time(), 1)
    await page.evaluate(_STAY, True)
    try:
        await target.click(timeout=min(left, _PRESS_SECONDS))
        is_pressed = True
    except (SketermTimeoutError, FailedError):
        is_pressed = None
    await page.evaluate(_STAY, False)
    return is_pressed


async def _lines(page: Page) -> list[str]:
    return [line for line in (await page.evaluate(_TEXT)).splitlines() if line.strip()]
