import sqlite3
from contextlib import closing

import pytest

from sketerm_async import ConflictError, InvalidArgsError, IOFailedError
from sketerm_async._crawler import politeness
from sketerm_async._crawler.frontier import Frontier
from sketerm_async._crawler.politeness import Hosts, retry_after
from sketerm_async._crawler.scope import Rules
from sketerm_async._crawler.state import open_state


@pytest.fixture
def state():
    with open_state(None) as state:
        yield state


def drain(frontier, host="a.test"):
    urls = []
    while entry := frontier.peek(host):
        frontier.take(entry)
        urls.append(entry.url.removeprefix(f"http://{host}"))
    return urls


def hosts_with(state, urls, **options):
    frontier = Frontier(state, Rules())
    for url in urls:
        frontier.add_start(url)
    return frontier, Hosts(
        state, frontier, **{"concurrency": 4, "delay": 0, "max_wait": 900} | options
    )


def test_urls_come_back_once_and_shallowest_first(state):
    frontier = Frontier(state, Rules())
    frontier.add_start("http://a.test/")
    for path, depth in [("/deep", 3), ("/nearer", 4), ("/b", 2), ("/a", 2), ("/nearer", 1)]:
        frontier.add_link(f"http://a.test{path}", depth)
    assert drain(frontier) == ["/", "/nearer", "/b", "/a", "/deep"]
    assert frontier.queued == 0


def test_limits_count_what_they_refuse(state):
    frontier = Frontier(state, Rules(), max_query_variants=2, max_pages_per_host=4)
    frontier.add_start("http://a.test/")
    for path in ["/s?1", "/s?2", "/s?1", "/s?3", "/t?1", "/u"]:
        frontier.add_link(f"http://a.test{path}", 1)
    assert drain(frontier) == ["/", "/s?1", "/s?2", "/t?1"]
    assert state.counts.unfollowed == {"max_query_variants": 1, "max_pages_per_host": 1}


def test_a_page_claimed_through_a_redirect_is_not_lost_by_a_crash(tmp_path):
    with open_state(tmp_path / "db") as state:
        frontier = Frontier(state, Rules())
        frontier.add_start("http://a.test/old")
        frontier.add_start("http://a.test/new")
        frontier.take(frontier.peek("a.test"))
        assert frontier.claim("http://a.test/new", 0)
        assert not frontier.claim("http://a.test/new", 0)
        assert drain(frontier) == []
        state.commit()
    with open_state(tmp_path / "db") as state:
        assert drain(Frontier(state, Rules())) == ["/old", "/new"]


def test_a_state_in_use_is_refused(tmp_path):
    for _ in ("new", "existing"):
        with open_state(tmp_path / "db"), pytest.raises(ConflictError, match="in use"):
            open_state(tmp_path / "db").__enter__()


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("my notes\n" * 100)
    with closing(sqlite3.connect(tmp_path / "foreign")) as db:
        db.execute("CREATE TABLE orders (id)")
    with open_state(tmp_path / "newer") as state:
        state.db.execute("PRAGMA user_version = 4")
    for name, cause in [("text", "not a crawl"), ("foreign", "not a crawl"), ("newer", "format 4")]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InvalidArgsError, match=cause), open_state(tmp_path / name):
            pass
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(IOFailedError, match="missing"), open_state(tmp_path / "missing" / "db"):
        pass


def test_hosts_beyond_the_window_all_get_their_turn(state, monkeypatch):
    monkeypatch.setattr(politeness, "WINDOW", 5)
    urls = [f"http://h{number}.test/{page}" for number in range(40) for page in "ab"]
    frontier, hosts = hosts_with(state, urls)
    served = []
    while host := hosts.next_ready(0, 1):
        if entry := frontier.peek(host.name):
            frontier.take(entry)
            served.append(entry.url)
            if entry.url == "http://h9.test/a":
                frontier.add_start("http://early.test/")
                hosts.note_work("early.test", 0)
        else:
            host.has_work = False
    assert sorted(served) == sorted([*urls, "http://early.test/"])


def test_backoff_doubles_for_each_pause_and_ends_with_a_good_answer(state):
    _, hosts = hosts_with(state, ["http://a.test/"])
    host, now, waits = hosts.next_ready(0, 8), 0, []
    for _ in range(8):
        hosts.pause("a.test", now, None)
        hosts.pause("a.test", now, None)
        assert hosts.next_ready(now, 8) is None
        waits.append(hosts.next_wake(now) - now)
        now += waits[-1]
    assert waits == [1, 2, 4, 8, 16, 32, 60, 60]
    hosts.recovered(host, now)
    hosts.pause("a.test", now, None)
    assert hosts.next_wake(now) == now + 1


def test_a_host_leaves_a_tab_for_one_that_is_waiting_out_a_pause(state):
    _, hosts = hosts_with(state, ["http://slow.test/", "http://paused.test/"])
    hosts.pause("paused.test", 0, 5)
    while host := hosts.next_ready(0, 4):
        hosts.started(slow := host, 0)
    assert len(slow.running) == 3


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (" 120 ", 120),
        ("Wed, 21 Oct 2015 07:28:30 GMT", 30),
        ("Wed Oct 21 07:28:30 2015", 30),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        ("9" * 400, 86400),
        *[(junk, None) for junk in (None, "", "-1", "nan", "soon", "²")],
    ],
)
def test_retry_after(value, seconds):
    assert retry_after(value, "Wed, 21 Oct 2015 07:28:00 GMT") == seconds
