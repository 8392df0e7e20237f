import base64
import hashlib
import re
import subprocess

import pytest

from sketerm_async import FailedError, InvalidArgsError

OPEN = """const done = (request) => new Promise((resolve, reject) => {
  request.onsuccess = request.oncomplete = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});
const opening = indexedDB.open('app', 3);
opening.onupgradeneeded = () => {
  opening.result.createObjectStore('loose');
  opening.result.createObjectStore('users', {keyPath: 'id'})
    .createIndex('by', ['a', 'b'], {unique: true});
};
const db = await done(opening), writing = db.transaction(['loose', 'users'], 'readwrite');
const [loose, users] = ['loose', 'users'].map((name) => writing.objectStore(name));"""
FILL = f"""async () => {{ {OPEN}
  const value = {{when: new Date(5), big: 7n, none: undefined, bytes: new Uint16Array([1, 65535]),
    map: new Map([[1, new Set(['a'])]]), file: new File(['é'], 'a.txt'), nan: NaN, v: {{d: 1}}}};
  loose.put(Object.assign(value, {{self: value}}), [new Date(1), 'k']);
  users.put({{id: 1, a: 'x', b: 'y'}});
  await done(writing);
}}"""
READ = f"""async () => {{ {OPEN}
  const [v, user] = await Promise.all(
    [loose.get([new Date(1), 'k']), users.index('by').get(['x', 'y'])].map(done));
  return [+v.when, typeof v.big, 'none' in v, v.bytes[1], v.map.get(1).has('a'), v.file.name,
    await v.file.text(), isNaN(v.nan), v.v.d, v.self === v, user.id];
}}"""
SIGN_IN = """async () => {
  const { response: r, id } = (await navigator.credentials.get(
    {publicKey: {challenge: new Uint8Array(16)}})).toJSON();
  return [id, r.authenticatorData, r.clientDataJSON, r.signature];
}"""
REGISTER = """async () => {
  const made = (await navigator.credentials.create({publicKey: {challenge: new Uint8Array(16),
    rp: {name: 'Shop'}, user: {id: new Uint8Array([1]), name: 'ann', displayName: 'Ann'},
    pubKeyCredParams: [{type: 'public-key', alg: -7}],
    authenticatorSelection: {residentKey: 'required'}}})).toJSON();
  return [made.id, made.response.publicKey];
}"""


async def test_indexed_db_comes_back_whole(browser, site, tmp_path):
    url, file = site.add("/", "x"), tmp_path / "state.json"
    async with browser.open_context() as context:
        await (await context.new_page(url)).evaluate(FILL)
        assert await context.storage_state() == {"cookies": [], "origins": []}
        await context.storage_state(file, indexed_db=True)
    async with browser.open_context(storage_state=file) as context:
        page = await context.new_page(url)
        expected = [5, "bigint", True, 65535, True, "a.txt", "é", True, 1, True, 1]
        assert await page.evaluate(READ) == expected
        await page.evaluate(f"""async () => {{
          const key = await crypto.subtle.generateKey(
            {{name: 'HMAC', hash: 'SHA-256'}}, false, ['sign']);
          {OPEN} loose.put(key, 'key'); await done(writing) }}""")
        with pytest.raises(FailedError, match="it holds a CryptoKey"):
            await context.storage_state(indexed_db=True)


async def test_session_storage_is_there_before_the_first_script_and_only_once(browser, site):
    url = site.add("/", "<script>document.title = sessionStorage.token ?? 'signed out'</script>")
    page = await browser.new_page(url, ephemeral=True)
    await page.session_storage.set("token", "ann")
    state = await page.storage_state(session_storage=True)
    async with browser.open_context(storage_state=state) as context:
        page = await context.new_page(site.url(host="localhost"))
        assert page.title == "signed out"
        await page.goto(url)
        assert page.title == "ann"
        await page.session_storage.clear()
        await page.reload()
        assert (page.title, (await context.new_page(url)).title) == ("signed out", "ann")


async def test_a_state_replaces_what_an_open_context_has(browser, site):
    async with browser.open_context() as context:
        page = await context.new_page(site.add("/", "x", headers={"Set-Cookie": "old=1"}))
        await page.evaluate(FILL)
        await page.evaluate("localStorage.old = sessionStorage.old = 1")
        await context.passkeys.create("localhost")
        with pytest.raises(InvalidArgsError):
            await context.set_storage_state({"origins": [{"origin": "nowhere"}]})
        assert len(await context.cookies()) == 1
        origins = [{"origin": site.url(""), "localStorage": [{"name": "new", "value": "2"}]}]
        await context.set_storage_state({"origins": origins})
        state = await context.storage_state(indexed_db=True, session_storage=True, passkeys=True)
        assert state == {"cookies": [], "origins": origins, "credentials": []}


async def test_web_storage(any_browser, site):
    page = await any_browser.new_page(site.add("/", "x"), ephemeral=True)
    for storage in (page.local_storage, page.session_storage):
        for name in ("length", "__proto__", "gone"):
            await storage.set(name, "'é")
        await storage.remove("gone")
        assert await storage.items() == {"__proto__": "'é", "length": "'é"}
        assert (await storage.get("length"), await storage.get("gone")) == ("'é", None)
        await storage.clear()
        assert await storage.items() == {}


async def test_cookies_are_chosen_and_cleared_by_their_fields(browser):
    cookies = [
        {"name": "wide", "domain": ".shop.test"},
        {"name": "host", "domain": "shop.test"},
        {"name": "deep", "domain": "shop.test", "path": "/cart"},
        {"name": "safe", "domain": "shop.test", "secure": True, "partitionKey": "https://a.test"},
    ]
    async with browser.open_context() as context:
        await context.add_cookies(each | {"value": "1"} for each in cookies)

        async def names(urls=None):
            return {cookie.name for cookie in await context.cookies(urls)}

        assert await names("http://www.shop.test/cart") == {"wide"}
        assert await names(["http://shop.test/carts", "http://myshop.test"]) == {"wide", "host"}
        assert await names("https://shop.test/cart/1") == {"wide", "host", "deep", "safe"}
        await context.clear_cookies(domain="shop.test", name=re.compile("e"))
        assert await names() == {"wide", "host"}


def decoded(text):
    return base64.urlsafe_b64decode(text + "==")


async def signs_in_with(page, passkey, folder):
    """OpenSSL checks the signature, as a server would. Returns the counter."""
    name, *parts = await page.evaluate(SIGN_IN)
    data, client, signature = map(decoded, parts)
    (folder / "key").write_bytes(decoded(passkey.public_key))
    (folder / "signature").write_bytes(signature)
    command = ["openssl", "dgst", "-sha256", "-keyform", "DER", "-verify", "key"]
    signed = data + hashlib.sha256(client).digest()
    subprocess.run([*command, "-signature", "signature"], input=signed, cwd=folder, check=True)
    assert name == passkey.id
    return int.from_bytes(data[33:37])


async def test_a_registered_passkey_works_in_other_pages_and_from_a_file(browser, site, tmp_path):
    site.add("/", "x")
    url, file = site.url(host="localhost"), tmp_path / "state.json"
    async with browser.open_context() as context:
        first, second = await context.new_page(url), await context.new_page(url)
        await context.passkeys.enable()
        await first.evaluate(REGISTER)
        registered = await first.evaluate(REGISTER)
        (passkey,) = await context.passkeys.all()
        assert [passkey.id, passkey.public_key] == registered
        counts = [await signs_in_with(page, passkey, tmp_path) for page in (second, first)]
        assert "credentials" not in await context.storage_state()
        await context.storage_state(file, passkeys=True)
    async with browser.open_context(storage_state=file) as context:
        counts.append(await signs_in_with(await context.new_page(url), passkey, tmp_path))
    assert counts == [2, 3, 4]
    assert passkey.private_key in file.read_text()
    assert passkey.private_key not in repr(passkey)


async def test_a_passkey_of_our_own(browser, site, tmp_path):
    site.add("/", "x")
    page = await browser.new_page(site.url(host="localhost"), ephemeral=True)
    passkey = await page.passkeys.create("localhost", user_handle=b"ann")
    assert await signs_in_with(page, passkey, tmp_path) == 1
    await page.passkeys.remove(passkey)
    with pytest.raises(FailedError, match="NotAllowedError"):
        await page.evaluate(SIGN_IN)
    broken = {"id": "!", "rpId": "localhost", "userHandle": "", "privateKey": ""}
    with pytest.raises(InvalidArgsError, match="not base64url"):
        await page.set_storage_state({"credentials": [broken]})


@pytest.mark.parametrize("obstacle", ["none", "another tab", "a hung script", "a sandbox"])
async def test_local_storage_is_saved_whatever_its_page_is_doing(browser, site, obstacle):
    async with browser.open_context() as context:
        page = await context.new_page(url := site.add("/", "home"))
        await page.local_storage.set("key", "välue")
        if obstacle == "another tab":
            await context.new_page(url)
        elif obstacle == "a hung script":
            await page.evaluate("setTimeout(() => { for (;;); }), 0")
        elif obstacle == "a sandbox":
            await page.goto(site.add("/box", "box", headers={"Content-Security-Policy": "sandbox"}))
        (origin,) = (await context.storage_state())["origins"]
    assert origin["localStorage"] == [{"name": "key", "value": "välue"}]
