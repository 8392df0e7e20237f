"""Commands whose standard streams are closed or full."""

import pytest

from tests.cli.running import COMMAND, on_asyncio, sketerm

pytestmark = on_asyncio


async def redirected(how, *args):
    return await sketerm(*args, command=("sh", "-c", f'exec "$@" {how}', "sh", *COMMAND))


@pytest.mark.parametrize(
    ("how", "cause"), [(">&-", "Bad file descriptor"), (">/dev/full", "No space left on device")]
)
@pytest.mark.parametrize("command", ["read", "screenshot -o -", "crawl --quiet", "--help"])
async def test_output_that_cannot_be_written_is_one_line_and_status_1(site, command, how, cause):
    done = await redirected(how, *command.split(), site.add("/", "<p>Hello"))
    assert done.stderr == f"sketerm-async: cannot write to standard output: {cause}\n"
    assert done.status == 1


async def test_a_command_that_prints_nothing_needs_no_streams(site, tmp_path):
    out = tmp_path / "out.jsonl"
    done = await redirected("<&- >&- 2>&-", "crawl", site.add("/", "<p>Hello"), "-o", out)
    assert done.status == 0
    assert "Hello" in out.read_text()


@pytest.mark.parametrize("how", ["2>&-", "2>/dev/full"])
async def test_lost_messages_change_neither_the_output_nor_the_status(site, how):
    done = await redirected(how, "read", site.url("/lost"), site.add("/", "<p>Hello"))
    assert (done.status, done.stdout) == (1, "Hello\n")
