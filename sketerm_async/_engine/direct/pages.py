"""Reading an HTML response with no browser, and saying what would speak for using one."""

import functools
import hashlib
import re

from ..._reader.documents.names import LOADS_CODE, names_in
from ..._reader.jobs import FetchedJob, Reading, Survey
from ..._wire.arguments.direct import DirectVisitArguments, Evidence
from ..._wire.codec import encode
from ..._wire.network.kinds import ResourceType
from ..._wire.page.navigation import Navigation
from ..._wire.page.settling import STYLES_MISSING
from ..._wire.page.wanted import parse_wanted
from ..content.files import reader_options
from ..content.workers import Workers
from .assets import Assets
from .client import Client
from .decoding import Source

XHTML = "application/xhtml+xml"

# How deep style sheets may import each other.
_MAX_ROUNDS = 6
# XHTML may close any element in its start tag, where HTML would take all that follows for its text.
_SELF_CLOSED = re.compile(r"<(?!br\b)([A-Za-z][\w:-]*)(\s[^<>]*)?/>")


async def read_page(
    client: Client, arguments: DirectVisitArguments, navigation: Navigation, source: Source
) -> tuple[Reading, Survey]:
    """The style sheets come first, since they say what is hidden."""
    assets, workers = client.engine.service(Assets), client.engine.service(Workers)
    url, text = navigation.url, source.text
    if navigation.content_type == XHTML:
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    sheets = assets.likely_sheets(client, url)
    wanted = parse_wanted(arguments.wait_for) if arguments.wait_for else None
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
        )
        reading = await workers.run(job)
        assert reading.survey is not None
        if not (missing := reading.survey.missing_sheets):
            assets.note_sheets(url, reading.survey.sheets)
            if has_failed or not sheets.keys() >= set(reading.survey.sheets):
                reading.survey.doubt = "a style sheet of it is missing"
                reading.survey.warnings += (STYLES_MISSING,)
            return reading, reading.survey
        found = await assets.texts(client, url, missing, ResourceType.STYLESHEET)
        has_failed |= None in found.values()
        sheets |= {address: sheet or "" for address, sheet in found.items()}


async def evidence_of(client: Client, url: str, source: Source, survey: Survey) -> Evidence:
    if survey.doubt or not source.is_certain:
        return Evidence(doubt=survey.doubt or "its encoding is a guess")
    assets = client.engine.service(Assets)
    scripts = await assets.texts(client, url, survey.scripts, ResourceType.SCRIPT)
    traits = set(survey.traits)
    for script in scripts.values():
        names = _names_in(script or "")
        traits.update(survey.mentioned_in(names))
        if script is None or LOADS_CODE in names:
            # Code that we have not seen may fill any of them.
            traits.update(
                survey.placeholders, (each for each, name in survey.names.items() if each != name)
            )
    given = client.arguments
    # Under other options a browser may show another page.
    view = (given.width, given.height, given.color_scheme, given.locale, given.user_agent)
    loading = (given.wait_until, given.skip_resources, given.block_urls, given.filter_lists)
    setup = hashlib.sha256(encode([survey.setup, view, loading])).hexdigest()[:32]
    return Evidence(setup=setup, traits=sorted(traits), is_scripted=survey.is_scripted)


_names_in = functools.lru_cache(maxsize=128)(names_in)
