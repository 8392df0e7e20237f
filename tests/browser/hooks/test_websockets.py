import anyio
import anyio.lowlevel
import pytest

from tests.browser.hooks.sockets import echo

TALK = """([url, sent, count]) => new Promise((resolve) => {
  const socket = self.socket = new WebSocket(url), log = [socket instanceof WebSocket];
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => sent.forEach((m) => socket.send(Array.isArray(m) ? new Uint8Array(m) : m));
  socket.onmessage = ({data}) => {
    if (log.push(typeof data === 'string' ? data : [...new Uint8Array(data)]) > count) resolve(log);
  };
  socket.onclose = (event) => resolve([...log, event.code, event.reason]);
})"""


@pytest.fixture
async def page(browser, site):
    site.add("/socket", echo)
    return await browser.new_page(site.add("/", "x"), base_url=site.url())


async def test_a_handler_stands_in_for_the_server(page, site):
    async def double(socket):
        async for message in socket:
            await (socket.close(4001, "bye") if message == "end" else socket.send(message * 2))

    many = [str(n) for n in range(2500)]
    async with page.intercept_websockets("/socket", double):
        log = await page.evaluate(TALK, ["/socket", ["é", [0, 255], *many, "end"], 9999])
    assert log == [True, "éé", [0, 255, 0, 255], *(each * 2 for each in many), 4001, "bye"]
    assert site.requests_to("/socket") == []


async def test_messages_are_changed_on_their_way(page):
    ended = anyio.Event()

    async def change(socket):
        await socket.proceed(to_server=lambda m: None if m == "drop" else m, to_page=str.upper)
        assert (socket.close_code, socket.close_reason) == (3000, "done")
        ended.set()

    async with page.intercept_websockets("**/socket", change):
        await page.reload()
        assert await page.evaluate(TALK, ["/socket", ["a", "drop", "b"], 2]) == [True, "A", "B"]
        await page.evaluate("socket.close(3000, 'done')")
        await ended.wait()


@pytest.mark.parametrize("pattern", ["**/socket", "**/another"])
async def test_a_socket_that_is_not_used_or_not_matched_reaches_its_server(page, pattern):
    async with page.intercept_websockets(pattern, lambda socket: anyio.lowlevel.checkpoint()):
        assert await page.evaluate(TALK, ["/socket", ["a", [1]], 2]) == [True, "a", [1]]
    assert await page.evaluate(TALK, ["/socket", ["b"], 1]) == [True, "b"]


async def test_an_error_closes_the_socket_and_comes_out_of_the_block(page):
    async def fail(socket):
        raise LookupError

    with pytest.raises(LookupError):
        async with page.intercept_websockets("**", fail):
            log = await page.evaluate(TALK, ["/socket", [], 1])
    assert log == [True, 1011, ""]


async def test_a_cancelled_block_closes_its_sockets(page):
    async def greet(socket):
        await socket.send("hello")
        await anyio.sleep_forever()

    with anyio.CancelScope() as scope:
        async with page.intercept_websockets("**", greet):
            assert await page.evaluate(TALK, ["/socket", [], 1]) == [True, "hello"]
            scope.cancel()
            await anyio.sleep_forever()
    await page.wait_for_function("socket.readyState === WebSocket.CLOSED")


@pytest.mark.parametrize("leave", ["reload", "aclose"])
async def test_a_handlers_loop_ends_with_its_document(page, leave):
    ended = anyio.Event()

    async def listen(socket):
        await socket.send("hello")
        assert [message async for message in socket] == []
        ended.set()

    async with page.intercept_websockets("**", listen):
        await page.evaluate(TALK, ["/socket", [], 1])
        await getattr(page, leave)()
        await ended.wait()
