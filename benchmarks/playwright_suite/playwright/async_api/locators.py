"""Locators, and the ways to make one."""

from .common import Base, Wording, calls, options, translated
from .elements import Element
from .values import arguments, theirs, uploads

ROLE_OPTIONS = (
    *("name", "description", "exact", "checked", "disabled", "expanded", "pressed", "selected"),
    *("level", "include_hidden"),
)


def raw(value):
    return value._raw if isinstance(value, Locator) else value


class Finding(Base):
    """`_raw` is the library's page, frame or locator, and `_page` the adapter's page."""

    def _found(self, method, *args, **given):
        with translated():
            args, given = map(raw, args), {name: raw(value) for name, value in given.items()}
            return Locator(getattr(self._raw, method)(*args, **given), self._page)

    def locator(self, selector, **filters):
        found = self._found("locator", selector)
        return found.filter(**filters) if filters else found

    def frame_locator(self, selector):
        """A locator goes on into a frame by itself."""
        return self.locator(selector)

    def get_by_role(self, role, **given):
        return self._found("get_by_role", role, **options("get_by_role", given, ROLE_OPTIONS))

    def get_by_text(self, text, exact=False):
        return self._found("get_by_text", text, exact=exact)

    def get_by_label(self, text, exact=False):
        return self._found("get_by_label", text, exact=exact)

    def get_by_placeholder(self, text, exact=False):
        return self._found("get_by_placeholder", text, exact=exact)

    def get_by_alt_text(self, text, exact=False):
        return self._found("get_by_alt_text", text, exact=exact)

    def get_by_title(self, text, exact=False):
        return self._found("get_by_title", text, exact=exact)

    def get_by_test_id(self, test_id):
        return self._found("get_by_test_id", test_id)


@calls
class Locator(Element, Finding):
    def __init__(self, raw, page):
        self._raw = raw
        self._page = self.page = page

    def __repr__(self):
        return Wording(repr(self._raw))

    first = property(lambda self: self.nth(0))
    last = property(lambda self: self.nth(-1))
    description = property(lambda self: self._raw.description)
    # A frame's locator is that of its element.
    owner = content_frame = property(lambda self: self)

    def nth(self, index):
        return self._found("nth", index)

    def filter(self, **filters):
        return self._found("filter", **filters)

    def or_(self, locator):
        return self._found("or_", locator)

    def and_(self, locator):
        return self._found("and_", locator)

    def describe(self, description):
        return self._found("describe", description)

    async def all(self):
        return [Locator(each, self._page) for each in await self._raw.all()]

    async def count(self):
        return await self._raw.count()

    async def all_inner_texts(self):
        return await self._raw.texts()

    async def all_text_contents(self):
        return await self._raw.text_contents()

    async def element_handle(self, **given):
        return self._page._element(await self._raw.pin(**self._options("element_handle", given)))

    async def element_handles(self):
        return [self._page._element(each) for each in await self._raw.pin_all()]

    async def evaluate_all(self, expression, arg=None):
        return theirs(await self._raw.evaluate_all(expression, *arguments(arg)))

    async def wait_for(self, state="visible", **given):
        await self._raw.wait_for(state, **self._options("wait_for", given))

    async def wait_for_function(self, expression, arg=None, **given):
        ours = self._options("wait_for_function", given)
        await self._raw.wait_for_function(expression, *arguments(arg), **ours)

    async def drag_to(self, target, **given):
        same = ["force", "target_position", "steps"]
        ours = self._options("drag_to", given, same, source_position="position")
        await self._raw.drag_to(target._raw, **ours)

    async def drop(self, payload, **given):
        ours = self._options("drop", given, ["position"])
        await self._raw.drop(uploads(payload.get("files", [])), data=payload.get("data"), **ours)

    async def aria_snapshot(self, **given):
        return await self._raw.aria_snapshot(**self._options("aria_snapshot", given, ["depth"]))


@calls
class Querying(Finding):
    """The older methods that take a selector. Unless `strict`, they take its first match."""

    def _one(self, selector, strict=None):
        return self.locator(selector) if strict else self.locator(selector).first

    async def query_selector(self, selector, strict=None):
        found = self._one(selector, strict)
        return await found.element_handle() if await found.count() else None

    async def query_selector_all(self, selector):
        return await self.locator(selector).element_handles()

    async def wait_for_selector(self, selector, state="visible", timeout=None, strict=None):
        found = self._one(selector, strict)
        await found.wait_for(state, timeout=timeout)
        return await found.element_handle() if state in ("visible", "attached") else None

    async def eval_on_selector(self, selector, expression, arg=None, strict=None):
        return await self._one(selector, strict).evaluate(expression, arg)

    async def eval_on_selector_all(self, selector, expression, arg=None):
        return await self.locator(selector).evaluate_all(expression, arg)
