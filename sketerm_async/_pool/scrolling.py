"""Scrolling a page to its end, again and again, so that it loads what it holds back."""

import anyio

from .._browser.base.faces import core_of
from .._browser.base.navigation import settle
from .._browser.page import Page
from .._wire.page.settling import DROPPED_BY_SCROLLING, MORE_TO_SCROLL

# What a page at its end gets to add more, as from a timer.
_GROWTH_SECONDS = 1.5
_LOOK_INTERVAL = 0.1
_MIN_DROPPED_LINES = 5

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
_TEXT = "() => document.body?.innerText ?? ''"


async def scroll(page: Page, rounds: int, timeout: float) -> tuple[str, ...]:
    """Scroll until the page's text stops growing, at most `rounds` times. Returns the warnings."""
    deadline = anyio.current_time() + timeout
    first = lines = await _lines(page)
    warnings: tuple[str, ...] = (MORE_TO_SCROLL,)
    for _ in range(rounds):
        before = lines
        await page.evaluate(_TO_THE_END)
        limit = anyio.current_time() + _GROWTH_SECONDS
        while True:
            await settle(core_of(page), max(deadline - anyio.current_time(), 1))
            lines = await _lines(page)
            if len(lines) > len(before) or anyio.current_time() >= limit:
                break
            await anyio.sleep(_LOOK_INTERVAL)
        if len(lines) <= len(before) and len(set(lines) - set(before)) < _MIN_DROPPED_LINES:
            warnings = ()
            break
        if anyio.current_time() >= deadline:
            break
    is_dropping = len(set(first) - set(lines)) >= _MIN_DROPPED_LINES
    return (*warnings, DROPPED_BY_SCROLLING) if is_dropping else warnings


async def _lines(page: Page) -> list[str]:
    return [line for line in (await page.evaluate(_TEXT)).splitlines() if line.strip()]
