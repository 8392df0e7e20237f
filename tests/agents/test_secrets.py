import logging
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketerm_async import InvalidArgsError, NetworkPolicy
from sketerm_async.agents import BrowserTools, Secret
from sketerm_async.agents._secrets import Vault

VALUE = "zq_9 *häst&"
FORM = """<form action=/sent><label>Key <input name=key id=key type=password></label>
<button type=button onclick="key.type = 'text'">Show</button><button>Send</button></form>"""


@pytest.fixture
async def tools(any_browser):
    policy = NetworkPolicy(allow_hosts=["127.0.0.1", "localhost"], allow_private_addresses=True)
    secrets = {"key": Secret(VALUE, hosts=["127.0.0.1"])}
    async with BrowserTools(any_browser, policy=policy, secrets=secrets) as tools:
        yield tools


async def test_the_site_gets_the_secret_and_the_model_never_does(tools, site, caplog):
    caplog.set_level(logging.DEBUG)
    # The echo lies across the place where a name is cut.
    site.add("/sent", lambda request: f"<p>{'.' * 155}{request.query['key']}</p>")
    answers = [await tools.open(site.add("/", FORM)), await tools.fill_secret("key", name="Key")]
    answers += [await tools.click(name="Show"), await tools.read(), await tools.read(3)]
    answers += [await tools.click(name="Send"), await tools.read(), await tools.tabs()]

    assert site.requests_to("/sent")[0].query == {"key": VALUE}
    assert "zq" not in "".join(answers) + caplog.text
    assert "[secret key]" in answers[-2]
    assert "0 found" in await tools.find("zq")
    assert "did not appear" in await tools.wait("zq", seconds=0)
    assert "shows a secret" in await tools.screenshot()


async def test_a_secret_cannot_be_copied_or_edited(tools, site):
    await tools.open(site.add("/", FORM))
    await tools.fill_secret("key", name="Key")

    assert "only Enter, Tab and Escape" in await tools.press("Control+a")
    assert "only Enter, Tab and Escape" in await tools.press("Backspace", 3)
    await tools.press("Enter")
    assert (await site.requested("/sent")).query == {"key": VALUE}


async def test_a_secret_goes_to_no_other_host_or_frame(tools, site):
    site.add("/form", FORM)
    elsewhere = site.url("/form", "localhost")
    site.add("/holds-other", f"<iframe src={elsewhere}></iframe>")
    site.add("/holds-own", f"<iframe src={site.url('/form')}></iframe>")

    for tab, url in enumerate(
        [elsewhere, site.url("/holds-other"), site.url("/holds-own", "localhost")], 1
    ):
        await tools.open(url)
        assert "only for 127.0.0.1" in await tools.fill_secret("key", name="Key", tab=tab)
        assert "chars)" not in await tools.snapshot()
    assert "Secrets: key (for 127.0.0.1)" in await tools.fill_secret("nope", name="Key", tab=1)


async def test_a_frame_of_the_secrets_own_host_gets_it(browser, site, policy):
    site.add("/form", FORM.replace("type=password", ""))
    secrets = {"key": Secret(VALUE, hosts=["127.0.0.1", "localhost"])}
    async with BrowserTools(browser, policy=policy, secrets=secrets) as tools:
        await tools.open(site.add("/", f"<iframe src={site.url('/form', 'localhost')}></iframe>"))

        assert "(11 chars)" in await tools.fill_secret("key", name="Key")
        await tools.click(name="Send")
    assert site.requests_to("/sent")[0].query == {"key": VALUE}


@pytest.mark.parametrize(
    ("origin", "belongs"),
    [
        ("https://bank.test", True),
        ("https://login.bank.test:8443", True),
        ("http://bank.test", False),
        ("https://bank.test.evil.test", False),
        ("https://evilbank.test", False),
        ("https://bank.test@evil.test", False),
        ("null", False),
    ],
)
def test_which_origins_a_secret_belongs_to(origin, belongs):
    assert Secret(VALUE, hosts=["Bank.test"]).belongs_to(origin) is belongs


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text('aZ9 %+\\*"é😀\n', min_size=4).filter(lambda text: len(text.strip()) >= 4))
def test_a_secret_is_masked_however_a_url_spells_it(value):
    vault = Vault({"key": Secret(value, hosts=["bank.test"])})

    for spell in (str, str.upper, quote, quote_plus, lambda text: quote(quote(text))):
        assert "[secret key]" in vault.mask(f"<{spell(value)}>")


async def test_a_secret_is_checked_and_stays_out_of_its_repr(browser):
    secret = Secret(VALUE, hosts=["bank.test"])

    assert "zq" not in repr(secret)
    with pytest.raises(InvalidArgsError, match="script can read"):
        BrowserTools(browser, secrets={"key": secret}, allow_scripts=True)
    for value, hosts in [("abc", ["bank.test"]), (VALUE, []), (VALUE, ["https://bank.test/"])]:
        with pytest.raises(InvalidArgsError):
            Secret(value, hosts=hosts)
