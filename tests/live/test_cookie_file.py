"""The exported cookie file, in each reader that the docs name."""

import subprocess
import urllib.request
from http.cookiejar import MozillaCookieJar

from tests.cli.running import on_asyncio, sketerm

COOKIES = {
    "session": "1",
    "hidden": "2; HttpOnly",
    "lasting": "3; Max-Age=3600",
    "both": "a=b%20c; HttpOnly; Max-Age=3600",
    "empty": "",
}


@on_asyncio
async def test_curl_wget_and_python_send_every_cookie(site, tmp_path):
    jar = tmp_path / "cookies.txt"
    lines = [f"{name}={rest}" for name, rest in COOKIES.items()] + ["apart=1; Path=/elsewhere"]
    login = site.add("/login", "<p>In", headers=[("Set-Cookie", line) for line in lines])
    assert (await sketerm("browse", login, "--export-cookies", jar)).status == 0

    subprocess.run(["curl", "-s", "--noproxy", "*", "-b", jar, site.add("/curl")], check=True)
    wget = ["wget", "-qO-", "--no-proxy", "--load-cookies", jar, site.add("/wget")]
    subprocess.run(wget, check=True)
    loaded = MozillaCookieJar(jar)
    loaded.load()
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(loaded)
    urllib.request.build_opener(*handlers).open(site.add("/python")).close()

    wanted = {name: rest.partition(";")[0] for name, rest in COOKIES.items()}
    for reader in ("/curl", "/wget", "/python"):
        assert site.requests_to(reader)[0].cookies == wanted, reader
