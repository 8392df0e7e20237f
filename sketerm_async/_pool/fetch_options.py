"""The options of one fetch, besides its page's. `_browser/base/options.py` says how to add one."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict, cast

from .._browser.base.options import OptionSet, check_line, option
from .._browser.base.page_options import PageOptions
from .._wire.errors import InvalidArgsError
from .._wire.page.selectors import exclusion
from .._wire.page.wanted import parse_wanted
from .._wire.public import public

Render = Literal["always", "auto", "never"]
"""When a fetch uses a browser. `"auto"` does only for pages that need one."""

DEFAULT_SCROLLS = 50
# With no browser these would be ignored. Every other option is obeyed, or bears only on scripts.
NEED_A_BROWSER = (
    *("scroll", "load_more", "init_scripts", "device", "is_mobile"),
    *("offline", "record_har", "replay_har"),
)


def _check_wanted(name: str, value: str) -> None:
    check_line(name, value)
    parse_wanted(value)


def _check_scroll(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 0:
        raise InvalidArgsError(f"{name} must be True, False or a number of times, not {value!r}")


class OwnOptions(TypedDict, total=False):
    render: Annotated[
        Render | None,
        option(
            "When to use a browser: `always` (the default), `auto` for the pages that need one, "
            "or `never`. Engine only."
        ),
    ]
    documents: Annotated[
        bool | None,
        option("Read PDF, office, EPUB and CSV files as Markdown, not as downloads. Engine only."),
    ]
    wait_for: Annotated[
        str | None,
        option(
            "A CSS selector or a text to wait for. A `css=` or `text=` prefix says which. If it "
            "never appears, the outcome is `timeout`.",
            _check_wanted,
        ),
    ]
    scroll: Annotated[
        int | None,
        option(
            "Scroll to the end until the page stops growing, at most this many times. "
            f"True is {DEFAULT_SCROLLS}.",
            _check_scroll,
        ),
    ]
    load_more: Annotated[
        str | None,
        option(
            "The CSS selector or the text of a button to press until the page stops growing, "
            f"at most `scroll` times, or else {DEFAULT_SCROLLS}.",
            _check_wanted,
        ),
    ]
    whole_page: Annotated[
        bool | None, option("Keep navigation, sidebars and footers in the Markdown too.")
    ]
    content_selector: Annotated[
        str | None,
        option(
            "Take the elements that match this CSS selector as the content. A page with no match "
            "has no content, and a warning.",
            check_line,
        ),
    ]
    exclude_selectors: Annotated[
        Sequence[str] | None,
        option(
            "Leave the elements that match these CSS selectors out of the Markdown. "
            "`links` still has the whole page's.",
            lambda _, selectors: exclusion(selectors),
        ),
    ]
    markdown_links: Annotated[
        bool | None, option("Include link URLs in the Markdown. True by default.")
    ]
    markdown_images: Annotated[
        bool | None, option("Include images in the Markdown. True by default.")
    ]


@public
class FetchOptions(PageOptions, OwnOptions, total=False):
    """The keyword arguments of `Pool.fetch`, also taken by pools and crawls.

    They include all `PageOptions`. Here `wait_until` is `"settled"` by default, and
    `max_document_bytes` is 32 MiB.
    """


FETCH_OPTIONS = OptionSet(FetchOptions)
OWN_OPTIONS = OptionSet(OwnOptions)


def what_needs_a_browser(options: FetchOptions, *, has_handler: bool = False) -> str | None:
    policy = options.get("policy")
    needs = {
        "a handler": has_handler,
        **{f"{name}=": options.get(name) for name in NEED_A_BROWSER},
        "an untrusted policy": policy and policy.untrusted,
    }
    return next((what for what, is_given in needs.items() if is_given), None)


def starts_directly(options: FetchOptions, *, has_handler: bool = False) -> bool:
    """Whether such a fetch begins with no browser, on a server that can do that."""
    return options.get("render", "always") != "always" and not what_needs_a_browser(
        options, has_handler=has_handler
    )


def page_options(options: FetchOptions) -> PageOptions:
    own = OwnOptions.__annotations__
    return cast(PageOptions, {name: value for name, value in options.items() if name not in own})
