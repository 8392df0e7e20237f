"""What `wait_until="settled"` looks for, and the warnings about a page's content.

The warnings are a fixed set of sentences, so that a crawl can count them.
"""

# How long a page that shows its content may go on polling, streaming or changing.
SETTLE_SECONDS = 3.0

# The whole of a text that stands in for content. Python and JavaScript both read it, in any case.
LOADING_TEXT = (
    r"^(?:loading|please wait"
    r"|(?:loading|fetching|please wait|lädt|laden|wird geladen|chargement|cargando|carregando"
    r"|caricamento|ładowanie|загрузка|加载中|正在加载|読み込み中|로딩)[^.…]{0,30}(?:\.{2,}|…))$"
)

EMPTY = "the page is empty"
STILL_LOADING = "the page still says that it is loading"
STILL_CHANGING = "the page did not settle: it kept changing"
STILL_REQUESTING = "the page did not settle: its requests did not end"
SCRIPTS_NOT_RUN = "the page has little text, and scripts that were not run"
ENCODING_GUESSED = "the page is not in UTF-8 or in an encoding that it names, so it may be garbled"
TIMER_PENDING = "the page has a timer that may yet change its text"
STYLES_MISSING = "a style sheet did not load, so hidden or struck text may be read as plain"
EARLIER_PAGES_UNRENDERED = "this page needed a browser, and earlier ones like it were read without"
MORE_TO_SCROLL = "the page was still growing when scrolling stopped"
DROPPED_BY_SCROLLING = "the page removed content as it scrolled"
