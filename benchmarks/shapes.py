"""Pages that repeat one thing any number of times, each with the call that reads it."""

from functools import partial

from sketerm_async import extract_html, read_html

WORDS = "Some words of a sentence, and more. "


def page(part, before="", after="", rule=""):
    """`part` and the style `rule` are repeated, with their number in place of each `@`."""

    def repeated(text, count):
        return "".join(text.replace("@", str(number)) for number in range(count))

    return lambda n: f"<style>{repeated(rule, n)}</style>{before}{repeated(part, n)}{after}"


def hiding(selector):
    return page("<li>Item", f"<style>{selector} {{display: none}}</style><ul>")


def extracting(item, field):
    schema = {"fields": {"value": field}} | ({"item": item} if item else {})
    return partial(extract_html, schema=schema)


_ROWS = page("<tr><th>Name @<td colspan=2>@<td><a href=/@>Link</a>", "<table>")
_LABEL = extracting(None, {"label": "Size", "type": "list"})
_PAGES = {
    "Table rows": _ROWS,
    "Table columns": page("<td colspan=2>@", "<table><tr><th>Name<tr>"),
    "Cells beside code": page("<td>@", "<table><tr><th>Name<tr><td><pre>a\nb</pre>"),
    "Headings": page(f"<h2 id=h@>Part @</h2><p>{WORDS * 3}"),
    "Links in a line": page("<a href=/@><b>Link</b></a> 2<sup>3</sup> "),
    "Footnotes": page(f"<p>{WORDS * 3}<sup><a href=#n@>@</a></sup><aside id=n@>Note</aside>"),
    "Hidden answers": page("<h3 class=faq>Why?</h3><div hidden>Because.</div>"),
    "Strips of tabs": page("<div role=tablist><b role=tab>Tab</b></div><p>Text"),
    "Products": page("<div><a href=/@>Tea</a><p>$@</p><button>Add to cart</button></div>"),
    "Icons in an item": page("<i class=fa-check></i>", "<ul><li>"),
    "Lines of code": page("<div>a</div>", "<pre><span><span class=ln>1</span>"),
    "Nested replies": page("<div class=comment><time datetime=2024-03-05>Today</time><p>No"),
    "Nested lists": page("<ul><li>Item"),
    "Nested tables": page("<table><tr><td>Cell"),
    "Attributes of one tag": page(" a@=1", "<p", ">Text"),
    "Classes of one tag": page("c@ ", "<p class='", "'>Text", ".c@ {display: block}"),
    "Unclosed `font`, the same": page("<p><font size=2>Text"),
    "Unclosed `font`, all different": page("<p><font color=@>Text"),
    "Style rules": page("<div class=a@><p>Text</div>", rule=".a@ > :first-child {display: block}"),
    "Style rules for every element": page("<p>Text", rule="p:not(.c@) {display: block}"),
    "A long selector": page(":not(.c@)", "<style>p", "{display: block}</style><p>Text"),
    **{
        f"`{selector}`": hiding(selector)
        for selector in (
            *("li:nth-child(2n)", "li:nth-last-of-type(2n)", "li:nth-child(2n of li)"),
            *("p ~ li", "li:has(~ p)", "ul:has(p) li"),
        )
    },
}
SHAPES = {
    **{label: (each, read_html) for label, each in _PAGES.items()},
    "Records by `tr:nth-child(2n)`": (_ROWS, extracting("tr:nth-child(2n)", "td")),
    "Records by `table:has(a) tr`": (_ROWS, extracting("table:has(a) tr", "td")),
    "Records by `:has-text() ~ tr`": (_ROWS, extracting("tr:has-text('Name') ~ tr", "td")),
    "A field `~ .total`": (_ROWS, extracting("tr", "~ .total")),
    "A repeated label": (page("<dt>Size<dd>@", "<dl>"), _LABEL),
    "A repeated header": (page("<tr><th>Size<th>Price<tr><td>@<td>1", "<table>"), _LABEL),
}
