"""What a recording takes for text in scripts, style sheets and pages, against their parsers."""

import os
import re
import subprocess
from pathlib import Path

from sketerm_async._engine.hooks.har.texts import text_spans
from tests.field.installs import node_modules

TYPES = {".css": "text/css", ".html": "text/html"}


def compared(files):
    """For each file that parses: the file, its number of words, and those that we get wrong."""
    judged = subprocess.run(
        ["node", Path(__file__).with_name("judge.js")],
        input="\n".join(map(str, files)),
        env=os.environ | {"NODE_PATH": str(node_modules("recordings"))},
        capture_output=True,
        text=True,
        check=True,
    )
    for file, theirs in zip(files, judged.stdout.splitlines(), strict=True):
        if theirs:
            source = re.sub(rb"[\x80-\xff]", b"_", file.read_bytes()).decode()
            ours = bytearray(b"c" * len(source))
            for start, end in text_spans(source, TYPES.get(file.suffix, "text/javascript")):
                ours[start:end] = b"t" * (end - start)
            starts = [word.start() for word in re.finditer(r"\w+", source)]
            wrong = [at for at in starts if theirs[at] not in ("?", chr(ours[at]))]
            yield file, len(starts), [source[max(at - 60, 0) : at + 20] for at in wrong]


def test_each_word_is_text_or_code_as_the_parsers_say():
    folders = [node_modules("recordings"), Path("/usr/share/mediawiki/resources/lib")]
    files = [file for each in folders for file in sorted(each.rglob("*")) if file.is_file()]
    files = [file for file in files if file.suffix in (".js", *TYPES)][::3]
    files += sorted(Path("/usr/share/doc/debian-handbook/html/en-US").glob("*.html"))[::4]
    results = list(compared(files))
    assert {file.suffix for file, _, _ in results} == {".js", *TYPES}
    assert sum(words for _, words, _ in results) > 500_000
    assert {file: wrong[0] for file, _, wrong in results if wrong} == {}
