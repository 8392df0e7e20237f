"""What a page is told about its device and its user."""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Iterator

import msgspec

from ..._wire.arguments.facts import LoadResult
from ..._wire.arguments.opening import OpenOptions, OpenResult
from ..._wire.page.limits import DEFAULT_VIEWPORT, MAX_VIEWPORT_SIDE
from ..._wire.secrets.headers import sort_headers
from .. import cdp
from ..chromium.devtools import DevToolsError, Session, Target, valid
from ..core import realms
from ..core.tab import Feature, LoadArguments, Tab

_MAX_ZOOMED_PIXELS = 7680 * 4320
_PAINT_WAIT = 1.0
_PAINTED = "(async () => { for (let n = 3; n--; ) await new Promise(requestAnimationFrame) })()"
# With scripts off no timer fires, in our isolated world either. Scheduled tasks still run.
_OWN_TIMERS = """{
  const waiting = new Set();
  let last = 0;
  const start = (id, run, delay, repeats) => scheduler.postTask(() => {
    if (!waiting.has(id)) return;
    if (repeats) start(id, run, delay, true);
    else waiting.delete(id);
    run();
  }, { delay: Math.min(Math.max(Math.ceil(delay) || 0, 0), 2 ** 31) });
  const timer = (repeats) => (run, delay, ...args) => {
    waiting.add(++last);
    start(last, () => run(...args), delay, repeats);
    return last;
  };
  globalThis.setTimeout = timer(false);
  globalThis.setInterval = timer(true);
  globalThis.clearTimeout = globalThis.clearInterval = (id) => void waiting.delete(id);
}"""


class Emulation(Feature):
    """`viewport` is None in a real window that was given no size."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.options: OpenOptions = OpenOptions()
        self.viewport = DEFAULT_VIEWPORT if tab.is_unattended else None
        self._is_zoomed = False

    @property
    def scale(self) -> float:
        return self.options.device_scale_factor or 1

    @property
    def zoom(self) -> float:
        """The view's pixels to a CSS pixel. The screencast and the mouse work in the former."""
        width, height = self.viewport or (0, 0)
        fits = width * height * self.scale**2 <= _MAX_ZOOMED_PIXELS
        return self.scale if self._is_zoomed and fits else 1

    @property
    def view_size(self) -> tuple[int, int]:
        width, height = self.viewport or (0, 0)
        return math.floor(width * self.zoom + 0.5), math.floor(height * self.zoom + 0.5)

    async def zoom_to_device(self) -> None:
        """From now on draw the view in device pixels, which the page cannot tell."""
        if self.viewport and self.scale != 1 and self.tab.is_unattended and not self._is_zoomed:
            self._is_zoomed = True
            await self.resize(*self.viewport)
            # Until the page has painted, the screencast shows its old picture at the new size.
            with contextlib.suppress(TimeoutError, DevToolsError):
                async with asyncio.timeout(_PAINT_WAIT):
                    await self.tab.session.send(
                        cdp.Runtime.Evaluate(expression=_PAINTED, await_promise=True)
                    )

    @property
    def referrer(self) -> str | None:
        """Goes with our own loads. As an extra header it makes Chromium block the request."""
        headers = self.options.headers or {}
        return next((value for name, value in headers.items() if name.lower() == "referer"), None)

    async def configure(self, arguments: OpenOptions) -> None:
        self.options = msgspec.structs.replace(arguments, storage_state=None)
        if arguments.width or arguments.height or arguments.device_scale_factor:
            width, height = DEFAULT_VIEWPORT
            self.viewport = _clamp(arguments.width or width), _clamp(arguments.height or height)

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(Emulation)
        self.options, self.viewport = msgspec.structs.replace(theirs.options), theirs.viewport

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        session, options = target.session, self.options
        if options.headers:
            self.send_headers(session)
        if options.user_agent or options.locale:
            agent = options.user_agent or self.tab.identity.pages.chromium.user_agent
            session.post(cdp.Network.SetUserAgentOverride(agent, options.locale))
        if not target.has_document:
            return
        if target.type == "page":
            # It also keeps a tab painting while another is in front of it.
            session.post(cdp.Emulation.SetFocusEmulationEnabled(enabled=True))
            if self.tab.is_unattended and self.tab.engine.settings.is_attached:
                # As a flag does in our own Chromium.
                session.post(cdp.Emulation.SetScrollbarsHidden(hidden=True))
            if self.viewport:
                self.resize(*self.viewport)
            elif len(self.tab.siblings) == 1:
                self._fit_window(*DEFAULT_VIEWPORT)
        if any(feature.value for feature in self._media_features) or options.media:
            self._send_media(session)
        self._limit_scripts(target)
        locale, timezone = options.locale, options.timezone
        for what, value, command in (
            ("locale", locale, cdp.Emulation.SetLocaleOverride(locale)),
            ("time zone", timezone, cdp.Emulation.SetTimezoneOverride(timezone or "")),
        ):
            if value:
                reply = session.send(command)
                # Only the first page can show a value to be wrong; the rest repeat it.
                if target.type == "page" and not self.tab.opener:
                    yield valid(reply, f"{value!r} is not a {what}")

    async def loaded(self, arguments: LoadArguments, result: LoadResult) -> None:
        if isinstance(result, OpenResult):
            result.color_scheme = self.options.color_scheme
            result.reduced_motion = self.options.reduced_motion
            result.device_scale_factor = self.options.device_scale_factor

    def resize(self, width: int, height: int) -> asyncio.Future[None]:
        """Set the viewport, in CSS pixels. Await the result to know that it is applied."""
        width, height = self.viewport = _clamp(width), _clamp(height)
        if not self.tab.is_unattended:
            self._fit_window(width, height)
        metrics = cdp.Emulation.SetDeviceMetricsOverride(
            width,
            height,
            self.scale,
            self.options.is_mobile,
            screen_width=width,
            screen_height=height,
        )
        if self._is_zoomed:
            metrics.scale, metrics.dont_set_visible_size = self.zoom, True
            self.tab.session.post(cdp.Emulation.SetVisibleSize(*self.view_size))
        return self.tab.session.send(metrics)

    def send_headers(self, session: Session) -> asyncio.Future[None]:
        public = sort_headers(self.options.headers).public
        extra = {k: v for k, v in public.items() if k.lower() != "referer"}
        return session.send(cdp.Network.SetExtraHTTPHeaders(headers=extra))

    async def apply_media(self) -> None:
        """Tell every frame of a change to the media features among `options`."""
        for target in self.tab.targets.values():
            if target.type == "iframe":
                self._send_media(target.session)
        await self._send_media(self.tab.session)

    def _fit_window(self, width: int, height: int) -> None:
        async def fit() -> None:
            window = await self.tab.session.send(cdp.Browser.GetWindowForTarget())
            await self.tab.session.send(
                cdp.Browser.SetContentsSize(window_id=window.window_id, width=width, height=height)
            )

        # It fails, harmlessly, for a window that the person has maximized.
        if not self.tab.engine.settings.is_attached:
            self.tab.tasks.start(fit())

    def _limit_scripts(self, target: Target) -> None:
        session, options = target.session, self.options
        if options.bypass_csp:
            session.post(cdp.Page.SetBypassCSP(enabled=True))
        if not options.service_workers:
            session.post(cdp.Network.SetBypassServiceWorker(bypass=True))
            realms.remove(session, target.type, ["Navigator.prototype.serviceWorker"])
        if not options.javascript:
            session.post(cdp.Emulation.SetScriptExecutionDisabled(value=True))
            session.post(cdp.Page.AddScriptToEvaluateOnNewDocument(_OWN_TIMERS, "sketerm", True))

    @property
    def _media_features(self) -> list[cdp.MediaFeature]:
        values = {
            "prefers-color-scheme": self.options.color_scheme,
            "prefers-reduced-motion": self.options.reduced_motion,
            "forced-colors": self.options.forced_colors,
            "prefers-contrast": self.options.contrast,
        }
        return [cdp.MediaFeature(name, value or "") for name, value in values.items()]

    def _send_media(self, session: Session) -> asyncio.Future[None]:
        command = cdp.Emulation.SetEmulatedMedia(self._media_features, self.options.media or "")
        return session.send(command)


def _clamp(side: int) -> int:
    return max(1, min(side, MAX_VIEWPORT_SIDE))
