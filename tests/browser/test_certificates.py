import ssl
import subprocess

import pytest

from sketerm_async import InvalidArgsError, open_browser
from tests.cli.running import on_asyncio, sketerm
from tests.loopback import Site

NEW = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authority")
    leaf = "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    for options in (
        "-keyout ca.key -out ca.pem -subj /CN=Ours",
        "-keyout other.key -out other.pem -subj /CN=Other",
        f"-keyout site.key -out site.pem -subj /CN=localhost -CA ca.pem -CAkey ca.key {leaf}",
    ):
        subprocess.run(f"{NEW} {options}".split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def staging(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority / "site.pem", authority / "site.key")
    with Site(tls=context) as site:
        site.add("/", "<title>Staging</title>Staging")
        yield site


async def test_the_error_names_the_ways_out(browser, staging):
    cause = (await browser.new_page(staging.url("/", "localhost"))).navigation.cause
    assert "ca_file=" in cause
    assert "ignore_https_errors=" in cause


@pytest.mark.parametrize("chromium", ["shell", "full"])
async def test_a_private_authority_is_trusted_and_names_are_still_checked(
    staging, authority, tmp_path, chromium
):
    bundle, home = tmp_path / "bundle.pem", tmp_path / "home"
    home.mkdir()
    both = "".join((authority / name).read_text() for name in ("other.pem", "ca.pem"))
    bundle.write_text(f"# Größe\n{both}".replace("\n", "\r\n"), encoding="utf-8-sig")
    options = {"chromium": chromium, "env": {"HOME": str(home)}}
    async with open_browser(ca_file=bundle, **options) as browser:
        page = await browser.new_page(staging.url("/", "localhost"))
        assert page.title == "Staging"
        assert (await page.request.get(page.url)).ok
        assert (await page.goto(staging.url("/"))).error == "net::ERR_CERT_COMMON_NAME_INVALID"
    assert list(home.rglob("cert9.db")) == []


async def test_errors_can_be_ignored_and_flags_added(staging):
    flags = ["--user-agent=Mine", "--disable-features=Nothing"]
    async with open_browser(ignore_https_errors=True, extra_args=flags) as browser:
        assert (await browser.new_page(staging.url("/"))).title == "Staging"
    assert staging.requests_to("/")[0].headers["user-agent"] == "Mine"


async def test_a_file_with_no_certificate_is_named(authority):
    async with open_browser(ca_file=authority / "ca.key") as browser:
        with pytest.raises(InvalidArgsError, match=r"ca\.key holds no certificate"):
            await browser.new_page()


@on_asyncio
async def test_the_flags(staging, authority, tmp_path):
    der = ssl.PEM_cert_to_DER_cert((authority / "ca.pem").read_text())
    (tmp_path / "ca.cer").write_bytes(der)
    url = staging.url("/", "localhost")
    assert "Staging" in (await sketerm("read", url, "--ca-file", tmp_path / "ca.cer")).stdout
    assert "Staging" in (await sketerm("crawl", url, "--ca-file", authority / "ca.pem")).stdout
    assert "Staging" in (await sketerm("read", url, "--ignore-https-errors")).stdout
