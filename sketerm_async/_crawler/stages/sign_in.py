"""A sign-in form in a page's place is a failure, and a run of them stops the crawl."""

from msgspec.structs import replace

from ..._pool.result import FetchOutcome
from ..._wire.errors import FailedError
from ..changes import Finished, bare_result
from ..pages.signing_in import asks_to_sign_in
from .base import Load, Stage

MAX_SIGN_INS = 10


class SignInStage(Stage):
    _in_a_row = 0

    async def after_load(self, load: Load) -> bool:
        crawl, entry, result = self.crawl, load.entry, load.loaded.result
        expects_content = crawl.options.has_login or crawl.history.get(entry.url) is not None
        is_form = result.outcome is FetchOutcome.SIGN_IN
        if not (is_form or asks_to_sign_in(entry.url, result, was_content=expects_content)):
            self._in_a_row *= not result.ok
            return False
        # On a public site, a run of links such as "Add to wish list" is no cause to stop.
        self._in_a_row += entry.depth == 0 or expects_content
        if self._in_a_row >= MAX_SIGN_INS and crawl.frontier.queued:
            crawl.failure = crawl.failure or FailedError(
                f"stopped, since {MAX_SIGN_INS} pages in a row asked to sign in: the login is "
                "missing or has ended. Sign in, and go on with --retry-failed (retry_failed=True)"
            )
        error = f"the site asks to sign in, at {result.final_url.partition('?')[0]}"
        failure = bare_result(entry, FetchOutcome.SIGN_IN, error)
        failure = replace(failure, final_url=result.final_url, status=result.status)
        crawl.finish([Finished(failure, entry, True)], load)
        return True
