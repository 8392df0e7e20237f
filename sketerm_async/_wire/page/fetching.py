"""When a fetch reads its page, and for how long."""

from .navigation import Navigation, Outcome

READ_SECONDS = 10.0
# For a page that has already used up its time.
LATE_READ_SECONDS = 2.0


def is_readable(navigation: Navigation) -> bool:
    """Whether the load can have left a document of the server's in the tab."""
    # An error status with no body is shown as the browser's own page, and has an error too.
    return navigation.ok or (navigation.outcome is Outcome.HTTP_ERROR and not navigation.error)


def is_worth_extracting(navigation: Navigation) -> bool:
    """False for a server that says it is busy: a crawl must hear of that without delay."""
    return navigation.status not in (429, 503)
