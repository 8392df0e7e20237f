"""What other programs show of a document, and how many of its numbers a Markdown text has.

A PDF is shown by `pdftotext -layout`, and any other file by LibreOffice. A number survives if the
Markdown has it with the same digits, separators, sign, currency and percent sign. One that is shown
alone in a cell must also be alone in a cell, or on a line, of the Markdown.
"""

import re
import subprocess
import tempfile
import unicodedata
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
SLIDES = (".pptx", ".ppt", ".odp")
TEXTS = (".docx", ".doc", ".odt", ".rtf")
SUFFIXES = (".pdf", *SHEETS, *SLIDES, *TEXTS)

_NUMBER = re.compile(r"(?:(?<![^\s(])-)?[$€£¥]?\d+(?:[.,]\d+)*%?")
_ALONE = re.compile(rf"\(?({_NUMBER.pattern})\)?")
_MARKDOWN = MarkdownIt(options_update={"maxNesting": 100}).enable(["table", "strikethrough"])


class Numbers(NamedTuple):
    every: Counter
    alone: Counter


def shown(path, cache):
    """The file's text, with tabs or wide gaps between cells, and form feeds between pages."""
    saved = cache / f"{path.parent.name}-{path.name}.txt"
    if not saved.exists():
        saved.write_text(_pdf(path) if path.suffix == ".pdf" else _office(path, cache))
    return saved.read_text()


def _pdf(path):
    done = subprocess.run(["pdftotext", "-q", "-layout", path, "-"], capture_output=True)
    return done.stdout.decode(errors="replace")


def _office(path, cache):
    with tempfile.TemporaryDirectory() as folder:
        form = "html" if path.suffix in SHEETS else "pdf"
        profile = f"-env:UserInstallation={(cache / 'profile').absolute().as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", form, "--outdir", folder, path]
        subprocess.run(command, capture_output=True, timeout=300)
        result = Path(folder, f"{path.stem}.{form}")
        if not result.exists():
            return ""
        if form == "pdf":
            return _pdf(result)
        tree = LexborHTMLParser(result.read_bytes())
        tree.strip_tags(["comment"])
        for each in tree.css("br"):
            each.replace_with(" ")
        rows = ("\t".join(map(_value, row.css("td"))) for row in tree.css("tr"))
        return "\n".join(rows)


def _value(cell):
    """Dates and times are shown as the locale has them, so they get one spelling."""
    value, form = cell.attributes.get("sdval"), cell.attributes.get("sdnum") or ""
    form = re.sub(r'"[^"]*"|\\.|\[[^]]*]|General|Standard|BOOLEAN', "", form.split(";", 2)[-1])
    has_date, has_time = re.search("[DY]", form), re.search("[HS]", form)
    if not value or not (has_date or has_time) or "#" in cell.text():
        return cell.text()
    moment = datetime(1899, 12, 30) + timedelta(seconds=round(float(value) * 86400))
    return moment.strftime("%Y-%m-%d " * bool(has_date) + "%H:%M:%S" * bool(has_time))


def _without_running_lines(text):
    """A page's outer lines are not the author's if they repeat, or carry its number."""
    pages = [[line for line in page.split("\n") if line.strip()] for page in text.split("\f")]

    def shape(line):
        return re.sub(r"\d+", "0", " ".join(line.split()))

    def counts(number, line):
        """How far each number at an end of the line is from the page's."""
        words = line.split()
        return {int(w) - number for w in {words[0], words[-1]} if w.isdecimal() and len(w) < 6}

    edges = [(n, line) for n, page in enumerate(pages) for line in {*page[:3], *page[-3:]}]
    shapes = Counter(shape(line) for _, line in edges)
    offsets = Counter(offset for n, line in edges for offset in counts(n, line))
    least = max(2, min(3, len(pages) - 1))

    def is_running(number, line):
        is_repeated = shapes[shape(line)] >= least and (
            len(_NUMBER.findall(line)) < 5 or 3 * shapes[shape(line)] > len(pages)
        )
        is_counted = any(offsets[offset] >= least for offset in counts(number, line))
        return is_repeated or is_counted or line.strip().isdecimal()

    return [
        line
        for n, page in enumerate(pages)
        for at, line in enumerate(page)
        if not ((at < 3 or at >= len(page) - 3) and "\f" in text and is_running(n, line))
    ]


def _numbers(rows):
    found = Numbers(Counter(), Counter())
    for cells in rows:
        for cell in cells:
            cell = unicodedata.normalize("NFKC", re.sub("[²³¹⁰-₉]+", r" \g<0> ", cell))
            cell = cell.replace("\u2212", "-").strip()
            cell = {"TRUE": "1", "FALSE": "0"}.get(cell, cell).removesuffix(" 00:00:00")
            found.every.update(_NUMBER.findall(cell))
            if alone := _ALONE.fullmatch(cell):
                found.alone[alone[1]] += 1
    return found


def _cells(line):
    return re.split(r"\t| {2,}", line.strip(" "))


def numbers_shown(text):
    rows = [_cells(line) for line in _without_running_lines(text)]
    # In a page's layout, two pieces on a line may be a heading and its number, or two columns.
    tabular = [cells for cells in rows if "\f" not in text or len(cells) > 2]
    return Numbers(_numbers(rows).every, _numbers(tabular).alone)


def numbers_written(markdown):
    tree = LexborHTMLParser(_MARKDOWN.render(markdown))
    for each in tree.css("ol"):
        first = int(each.attributes.get("start") or 1)
        for number, item in enumerate((e for e in each.iter() if e.tag == "li"), first):
            item.insert_before(f"\n{number}\n")
    for each in tree.css("sup, sub"):
        each.insert_before(" ")
        each.insert_after(" ")
    for each in tree.css("br"):
        each.replace_with("\n")
    return _numbers(map(_cells, tree.body.text().replace("~~", "").split("\n")))


def lost(reference, found):
    """The numbers that are missing or changed, and those that only lost their own cell."""
    missing = reference.every - found.every
    return missing, (reference.alone - found.alone) - missing
