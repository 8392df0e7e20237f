"""Seeded documents to put into an application, and how much of them a reader gives back."""

import random
import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from html import escape
from typing import NamedTuple

from tests.field.sites.prose import WHAT, sentences

CODE = 'def depth_{n}(tide):\n    if tide > {n}:\n        return "deep"\n\n    return None'
SHORT = ("+1", "Thanks!", "Same here.", "Fixed by the tide.", "No.", "Which berth?")
PEOPLE = ("annika", "bertrand", "chidi")


def document(seed, kinds=("list", "table", "code", "quote", "links", "short")):
    """Parts, each a kind and its content. It ends in what a classifier likes least."""
    chance = random.Random(seed)
    number = chance.randrange(100)

    def things(count):
        return [f"{each} {chance.randrange(99)}" for each in chance.sample(WHAT, count)]

    contents = {
        "list": lambda: things(3),
        "table": lambda: [
            ["Place", "Fee"],
            *([t, f"{chance.randrange(900)}.50"] for t in things(3)),
        ],
        "code": lambda: CODE.format(n=number),
        "quote": lambda: sentences(f"{seed} quote", 1),
        "links": lambda: things(3),
        "short": lambda: f"Ask at the {things(1)[0]}.",
    }
    parts = [("text", sentences(seed, chance.randint(1, 6)))]
    for title in chance.sample(["History", "Fees", "Access", "Upkeep"], chance.randint(1, 4)):
        parts += [("heading", title), ("text", sentences(f"{seed} {title}", chance.randint(1, 5)))]
        kind = chance.choice(kinds)
        parts.append((kind, contents[kind]()))
    if "links" in kinds and chance.random() < 0.7:
        parts += [("heading", chance.choice(["See also", "Related", "Sources"]))]
        parts += [("links", things(chance.randint(1, 4)))]
    return parts


def _written(parts, forms):
    return "\n\n".join(forms.get(kind, str)(content) for kind, content in parts)


def _each(form):
    return lambda items: "\n".join(form.format(item, item.replace(" ", "-")) for item in items)


def _rows(form, joint):
    return lambda rows: "\n".join(form.format(joint.join(row)) for row in rows)


def markdown(parts):
    table = _rows("| {} |", " | ")
    forms = {
        "heading": "## {}".format,
        "list": _each("- {}"),
        "links": _each("- [{}](/places/{})"),
        "table": lambda rows: table([rows[0], ["---"] * 2, *rows[1:]]),
        "code": "```python\n{}\n```".format,
        "quote": "> {}".format,
    }
    return _written(parts, forms)


def html(parts):
    forms = {
        **dict.fromkeys(("text", "short"), "<p>{}</p>".format),
        "heading": "<h2>{}</h2>".format,
        "list": lambda items: f"<ul>{_each('<li>{}</li>')(items)}</ul>",
        "links": lambda items: f"<ul>{_each('<li><a href=/places/{1}>{0}</a></li>')(items)}</ul>",
        "table": lambda rows: f"<table>{_rows('<tr><td>{}</td></tr>', '</td><td>')(rows)}</table>",
        "code": lambda code: f"<pre><code>{escape(code)}</code></pre>",
        "quote": "<blockquote><p>{}</p></blockquote>".format,
    }
    return _written(parts, forms)


def wikitext(parts):
    rows, start = _rows("|-\n| {}", " || "), '{| class="wikitable mw-collapsible mw-collapsed"'
    forms = {
        "heading": "== {} ==".format,
        "list": _each("* {}"),
        "links": _each("* [[{}]]"),
        "table": lambda table: f"{start}\n{rows(table)}\n|}}",
        "code": "<pre>\n{}\n</pre>".format,
        "quote": "<blockquote>{}</blockquote>".format,
    }
    return _written(parts, forms)


def dokuwiki_text(parts):
    forms = {
        "heading": "===== {} =====".format,
        "list": _each("  * {}"),
        "links": _each("  * [[{1}|{0}]]"),
        "table": _rows("| {} |", " | "),
        "code": "<code python>\n{}\n</code>".format,
        "quote": "> {}".format,
    }
    return _written(parts, forms)


def trac_text(parts):
    forms = {
        "heading": "== {} ==".format,
        "list": _each(" * {}"),
        "links": _each(" * [wiki:{1} {0}]"),
        "table": _rows("|| {} ||", " || "),
        "code": "{{{{{{#!python\n{}\n}}}}}}".format,
        "quote": "> {}".format,
    }
    return _written(parts, forms)


def words(content):
    if isinstance(content, str):
        return re.findall(r"[^\W_]+", content.lower())
    return [word for each in content for word in words(each)]


@dataclass
class Known:
    """What was put into one page.

    `parts` must come in order, and `facts` anywhere. `optional` has the labels of those and other
    known values, which are neither asked for nor furniture.
    """

    url: str
    parts: list
    facts: tuple = ()
    optional: tuple = ()


class Verdict(NamedTuple):
    authored: int
    in_order: int
    output: int
    furniture: Counter
    lost: list


def judged(known, markdown):
    text = re.sub(
        r"</?su[bp]>|\]\([^)\s]*\)|^ *(?:```\w*|\d+\.)", "]", markdown, flags=re.MULTILINE
    )
    wanted, found = words([content for _, content in known.parts]), words(text)
    steps = SequenceMatcher(None, wanted, found, autojunk=False).get_opcodes()
    missing = [wanted[a:b] for kind, a, b, _, _ in steps if kind != "equal" and a < b]
    lost = [" ".join(each) for each in missing]
    lost += [fact for fact in known.facts if " ".join(words(fact)) not in " ".join(found)]
    lines = re.sub(r"^> ?|^ {1,3}(?=\S| {4}+\S)", "", markdown, flags=re.MULTILINE)
    lost += [code for kind, code in known.parts if kind == "code" and code not in lines]
    # A title or a name may be shown more than once.
    free = set(words([known.facts, known.optional]))
    extra = Counter(word for word in found if word not in free) - Counter(wanted)
    return Verdict(len(wanted), len(wanted) - sum(map(len, missing)), len(found), extra, lost)
