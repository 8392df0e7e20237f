"""Roles, names and states, with Chromium's own accessibility tree as the oracle."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest

from sketerm_async._engine.chromium.discovery import find_chromium
from sketerm_async._engine.page_scripts import bundle, files_for
from sketerm_async._wire.tree.nodes import CONTROL_ROLES

PAGE = Path(__file__).with_name("data") / "names.html"
STATES = {
    ("checked", "true"): "checked",
    ("checked", "mixed"): "mixed",
    ("pressed", "true"): "pressed",
    ("pressed", "mixed"): "mixed",
    ("disabled", True): "disabled",
    ("expanded", True): "expanded",
    ("expanded", False): "collapsed",
    ("invalid", "true"): "invalid",
    ("readonly", True): "readonly",
    ("required", True): "required",
    ("selected", True): "selected",
}


class Oracle:
    """A Chromium of its own on `url`, spoken to directly."""

    def __init__(self, url, profile):
        theirs_in, ours_out = os.pipe()
        ours_in, theirs_out = os.pipe()
        flags = ["--headless", "--no-sandbox", "--remote-debugging-pipe", "--disable-gpu"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", find_chromium(), *flags],
            stdin=theirs_in,
            stdout=theirs_out,
            stderr=subprocess.DEVNULL,
        )
        os.close(theirs_in)
        os.close(theirs_out)
        self.reading, self.writing = ours_in, ours_out
        self.ids, self.buffer, self.session = itertools.count(1), b"", {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        self.go(url)

    def go(self, url):
        self.send("Page.navigate", url=url)
        self.evaluate("document.readyState == 'complete' || new Promise(done => onload = done)")

    def send(self, method, **params):
        call = {"id": next(self.ids), "method": method, "params": params, **self.session}
        os.write(self.writing, json.dumps(call).encode() + b"\0")
        while True:
            while b"\0" not in self.buffer:
                chunk = os.read(self.reading, 1 << 20)
                assert chunk, "Chromium exited"
                self.buffer += chunk
            line, _, self.buffer = self.buffer.partition(b"\0")
            if (answer := json.loads(line)).get("id") == call["id"]:
                return answer["result"]

    def evaluate(self, code, by_value=True):
        options = {"awaitPromise": True, "returnByValue": by_value}
        return self.send("Runtime.evaluate", expression=code, **options)["result"]

    def compare(self, selector):
        """For each matching element: its HTML, our answer and Chromium's."""
        ours = self.evaluate(f"""
            window.api = {bundle(files_for("walk"))};
            window.chosen = api.flatElements().filter(el => el.matches({json.dumps(selector)}));
            chosen.map(el => [el.outerHTML, api.roleOf(el), api.nameOf(el), api.statesOf(el)])
        """)["value"]
        for index, (html, role, name, states) in enumerate(ours):
            element = self.evaluate(f"chosen[{index}]", by_value=False)["objectId"]
            tree = self.send(
                "Accessibility.getPartialAXTree", objectId=element, fetchRelatives=False
            )
            shared = sorted(set(states) & set(STATES.values()))
            yield html, (role, name, shared), summary(tree["nodes"][0])

    def close(self):
        os.close(self.writing)
        self.process.wait(30)
        os.close(self.reading)


def summary(node):
    role = node["role"]["value"]
    facts = [(each["name"], each["value"].get("value")) for each in node.get("properties", ())]
    states = {STATES.get(fact) for fact in facts if not isinstance(fact[1], list)} - {None}
    # Chromium calls a closed <select> collapsed, which would only lengthen every snapshot.
    states -= {"collapsed"} if role == "combobox" else set()
    return role, " ".join(node.get("name", {}).get("value", "").split()), sorted(states)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    oracle = Oracle(PAGE.as_uri(), tmp_path_factory.mktemp("oracle"))
    try:
        return list(oracle.compare("[t]"))
    finally:
        oracle.close()


def test_roles_names_and_states_are_chromiums(compared):
    assert len(compared) > 130
    assert [each for each in compared if each[1] != each[2]] == []


async def test_a_snapshot_lists_every_control_in_order(compared, browser, site):
    page = await browser.new_page(site.add("/", PAGE.read_text()))

    listed = iter([(node.role, node.name) for node in await page.snapshot()])

    controls = [theirs[:2] for _, _, theirs in compared if theirs[0] in CONTROL_ROLES]
    assert [control for control in controls if control not in listed] == []
