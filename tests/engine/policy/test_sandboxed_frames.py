"""A sandboxed srcdoc frame, which Chromium does not pause if it gets a process of its own."""

from sketerm_async import NetworkPolicy


async def test_it_is_set_up_before_its_first_script(browser, site, other_site):
    socket = other_site.url("/socket", "localhost").replace("http", "ws")
    script = f"""saw = [self.init, typeof RTCPeerConnection];
    failed = new Promise((done) => new WebSocket('{socket}').onerror = () => done(saw))"""
    url = site.add(
        "/", f'<iframe sandbox=allow-scripts srcdoc="<script>{script}</script>"></iframe>'
    )
    policy = NetworkPolicy(allow_hosts=["127.0.0.1"], allow_private_addresses=True)
    for _ in range(3):
        page = await browser.new_page(policy=policy)
        await page.add_init_script("self.init = 1")
        await page.goto(url)
        assert await page.frame(url="about:srcdoc".__eq__).evaluate("failed") == [1, "undefined"]
    assert other_site.requests == []
