"""Reading an HTML response with no browser, and saying what would speak for using one."""

import hashlib
import re

from ..._reader.jobs import FetchedJob, Reading, Survey
from ..._reader.tree.conditions import SCREEN
from ..._wire.arguments.direct import DirectVisitArguments, Evidence
from ..._wire.codec import encode
from ..._wire.page.fetching import BUSY_STATUSES
from ..._wire.page.navigation import Navigation
from ..._wire.page.settling import STYLES_MISSING
from ..._wire.page.wanted import parse_wanted
from ..content.files import reader_options
from ..content.workers import Workers
from .client import Client
from .decoding import Source
from .style_sheets import StyleSheets

XHTML = "application/xhtml+xml"

# How deep style sheets may import each other.
_MAX_ROUNDS = 6
# XHTML may close any element in its start tag, where HTML would take all that follows for its text.
_SELF_CLOSED = re.compile(r"<(?!br\b)([A-Za-z][\w:-]*)(\s[^<>]*)?/>")


async def read_page(
    client: Client, arguments: DirectVisitArguments, navigation: Navigation, source: Source
) -> tuple[Reading, Survey]:
    """The style sheets come first, since they say what is hidden."""
    cache, workers = client.engine.service(StyleSheets), client.engine.service(Workers)
    url, text = navigation.url, source.text
    if navigation.content_type == XHTML:
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    sheets = cache.likely_sheets(client, url)
    wanted = parse_wanted(arguments.wait_for) if arguments.wait_for else None
    width, height = arguments.width or SCREEN.width, arguments.height or SCREEN.height
    rounds, has_failed = 0, False
    while True:
        rounds += 1
        job = FetchedJob(
            source=text,
            url=url,
            options=reader_options(arguments.reader),
            stylesheets=sheets,
            may_ask=rounds < _MAX_ROUNDS,
            refresh=navigation.header("refresh") or "",
            wanted=wanted,
            traits=arguments.judge,
            queries=arguments.queries,
            encoding=source.url_encoding,
            screen=(width, height, arguments.color_scheme == "dark"),
        )
        reading = await workers.run(job)
        assert reading.survey is not None
        if not (missing := reading.survey.missing_sheets):
            cache.note_sheets(url, reading.survey.sheets)
            if has_failed or not sheets.keys() >= set(reading.survey.sheets):
                reading.survey.doubt = "a style sheet of it is missing"
                reading.survey.warnings += (STYLES_MISSING,)
            return reading, reading.survey
        found = await cache.texts(client, url, missing)
        has_failed |= None in found.values()
        sheets |= {address: sheet or "" for address, sheet in found.items()}


def evidence_of(
    given: DirectVisitArguments, navigation: Navigation, source: Source, survey: Survey
) -> Evidence:
    doubts = {
        survey.doubt: True,
        "its encoding is a guess": not source.is_certain,
        "it may be a challenge": survey.is_scripted and navigation.status in BUSY_STATUSES,
        "a browser parses it as XML": navigation.content_type == XHTML,
    }
    if doubt := next((text for text, holds in doubts.items() if text and holds), ""):
        return Evidence(doubt=doubt)
    # Under other options a browser may show another page.
    view = (given.width, given.height, given.color_scheme, given.locale, given.user_agent)
    loading = (given.wait_until, given.skip_resources, given.block_urls, given.filter_lists)
    scripts = (given.javascript, given.bypass_csp, given.service_workers)
    parts = [survey.setup, view, given.contrast, given.forced_colors, loading, scripts]
    return Evidence(
        setup=hashlib.sha256(encode(parts)).hexdigest()[:32],
        traits=survey.traits,
        is_scripted=survey.is_scripted,
        is_styled=survey.is_styled,
    )
