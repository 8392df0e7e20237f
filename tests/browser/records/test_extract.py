"""Records, from a page in a browser and from its HTML alone."""

import dataclasses
import datetime
import json
import random
from decimal import Decimal

import pytest

from sketerm_async import FailedError, InvalidArgsError, crawl, extract_html

UNFIT = None
PRICES = {
    "1.299,00 €": "1299.00",
    "$1,299.00": "1299.00",
    "$46<sup>75</sup>": "46.75",
    "$46<span class=up>75</span>": "46.75",
    "46<sup>€</sup>75": "46.75",
    "12,- €": "12",
    "46,<sup>75</sup> €": "46.75",
    "$1,046<sup>.75</sup>": "1046.75",
    "$.99": "0.99",
    "1&#8239;299,50&nbsp;zł": "1299.50",
    "CHF 1’299.–": "1299",
    "₹1,29,999.00": "129999.00",
    "<s>$89</s> $59": "59",
    "<span class=was>$89</span> now $59": "59",
    "-$5.25": "-5.25",
    "From $12.99 / 100 g": "12.99",
    "Rs. 450": "450",
    "R$ 1.234,56": "1234.56",
    "7": "7",
    "<span class=sr>$8.50</span><span aria-hidden=true>$8<sup>50</sup></span>": "8.50",
    "￥１２００": "1200",
    "$20 (save 15%)": "20",
    "<span hidden>$1</span>$2": "2",
    **dict.fromkeys(("$10 – $20", "$10-20", "10 - 20 €", "Call us", "<s>$89</s>", "$1.2k"), UNFIT),
    **dict.fromkeys(("$3 million", "99¢", "$4.50<sup>1</sup>", "$1,23,4", "($5.00)", "20%"), UNFIT),
}
STYLE = """<style>.up { vertical-align: super } .was { text-decoration: line-through }
.sr { position: absolute; clip: rect(0, 0, 0, 0) }</style>"""


@pytest.fixture(params=["page", "never"])
def extract(request, browser, site):
    async def extract(html, schema):
        url = site.add("/shop/", html)
        if request.param == "page":
            async with browser.open_page(url) as page:
                return await page.extract(schema, strict=False)
        async with crawl(url, extract=schema, max_depth=0, render="never") as results:
            return (await anext(results)).records

    return extract


def column(cells, kind, head="", **field):
    html = head + "<table>" + "".join(f"<tr><td>{cell}" for cell in cells)
    return html, {"item": "tr", "fields": {"v": {"selector": "td", "type": kind, **field}}}


async def test_prices_are_right_or_reported(extract):
    records = await extract(*column(PRICES, "price", STYLE))
    found = [record["v"] and str(record["v"]) for record in records]
    assert dict(zip(PRICES, found, strict=True)) == PRICES
    assert all(("_problems" in record) == (record["v"] is None) for record in records)


async def test_three_digits_after_a_separator_need_a_reason(extract):
    for cells, kind, head, field, wanted in [
        (["1.299"], "number", "", {}, [None]),
        (["1.299"], "number", "<html lang=de>", {}, [1299]),
        (["1,299 reviews"], "number", "<html lang=en-GB>", {}, [1299]),
        (["1.299"], "number", "<html lang=de>", {"decimal": "."}, [1.299]),
        (["1.299 €", "12,50 €"], "price", "<html lang=en>", {}, [1299, Decimal("12.5")]),
        (["1.299 €"], "price", "<html lang=en>", {}, [None]),
        (["$1,299"], "price", "", {}, [1299]),
        (["4.5 out of 5", "2<sup>31</sup>", "10²", "1½"], "number", "", {}, [None] * 4),
        (["4.5 out of 5"], "number", "", {"pattern": "(.*) out"}, [4.5]),
    ]:
        records = await extract(*column(cells, kind, head, **field))
        assert [record["v"] for record in records] == wanted, cells


async def test_any_amount_in_any_usual_notation_reads_back(extract):
    rng, cells, amounts = random.Random(17), [], []
    for _ in range(300):
        amounts.append(Decimal(rng.randrange(10 ** rng.randint(1, 11))).scaleb(-2))
        group, mark = rng.choice([",.", ".,", " ,", "'.", ("", "."), ("", ","), ("\xa0", ",")])
        written = f"{amounts[-1]:,.2f}".translate({ord(","): group, ord("."): mark})
        cells.append(rng.choice(["${}", "{} €", "EUR {}", "only {} kr!", "{}"]).format(written))
    assert [record["v"] for record in await extract(*column(cells, "price"))] == amounts


async def test_dates(extract):
    cells = ("3 March 2024", "Posted 2024-03-03", "03/04/2024", "3–5 March 2024", "soon")
    found = [record["v"] for record in await extract(*column(cells, "date"))]
    assert found == [datetime.date(2024, 3, 3)] * 2 + [None] * 3
    records = await extract(*column(["03/04/2024"], "date", format="%d/%m/%Y"))
    assert records == [{"v": datetime.date(2024, 4, 3)}]


async def test_fields(extract, site):
    html = """<title>Shop</title><div class=p data-sku=007><h2><a href=kettle>Blue <b>kettle</b></a>
      </h2><del><span class=price>$9</span></del><span class=price>$7</span><i>a</i><i>b</i>
      <meta itemprop=stock content=3><time datetime=2024-05-06>Monday</time>
      <img src="data:," data-src=/k.jpg><input type=password value=s3cret></div>
      <div class=p></div>"""
    fields = {
        "name": "h2",
        "sku": {"attribute": "data-sku"},
        "secret": "input",
        "url": {"selector": "h2", "type": "url"},
        "image": {"selector": "img", "type": "url"},
        "price": {"selector": ".price", "type": "price", "required": True},
        "currency": {"selector": ".price", "type": "currency"},
        "tags": {"selector": "i", "type": "list"},
        "stock": {"selector": "[itemprop=stock]", "type": "number"},
        "day": {"selector": "time", "type": "date"},
    }
    assert await extract(html, {"item": ".p", "fields": fields}) == [
        {"name": "Blue kettle", "sku": "007", "secret": None, "url": site.url("/shop/kettle")}
        | {"image": site.url("/k.jpg"), "price": 7, "currency": "$", "tags": ["a", "b"]}
        | {"stock": 3, "day": datetime.date(2024, 5, 6)},
        dict.fromkeys(fields) | {"tags": [], "_problems": {"price": "it is missing"}},
    ]
    assert await extract(html, {"fields": {"title": "title"}}) == [{"title": "Shop"}]
    assert await extract(html, {"fields": {"none": "h6"}}) == []
    assert await extract(f"<nav><u>Up</u></nav>{html}", {"fields": {"u": "u"}}) == [{"u": "Up"}]


async def test_the_value_beside_a_label(extract, site):
    html = """<nav><a href=/p>Price</a><a href=/x>Offers</a></nav>
    <table><tr><th>UPC</th><td>007<tr><th>Empty<td><tr><th>Price <small>(net)</small><td>$4
      <tr><td><b>Price:</b><td><s>$9</s> $5<tr><th>Active<td><img alt=True></table>
    <dl><dt>Colours<dd>red<dd>blue<dt>Maker<dd><a href=/acme>Acme</a></dl>
    <p><b>Weight:</b> 2 <i>kg</i> <b>Height:</b> 30 cm<br>Free text</p>
    <ul><li>ISBN: 978-3<li><span>Pages</span><span>320</span></ul>
    <div><div><h4>Origin</h4></div><div>Wick</div></div>
    <table><thead><tr><th colspan=2>Size<th>Stock
    <tbody><tr><td>S<td>s<td>3<tr><td>L<td>l<td>0</table>
    <label for=gift>Gift</label><p><input id=gift type=checkbox checked>"""
    wanted = {
        ("upc", "text"): "007",
        ("Empty", "text"): None,
        ("Price (net)", "price"): 4,
        ("Price", "price"): 5,
        ("Active", "boolean"): True,
        ("Colours", "list"): ["red", "blue"],
        ("Maker:", "url"): site.url("/acme"),
        ("Weight", "text"): "2 kg",
        ("Height", "number"): 30,
        ("ISBN", "text"): "978-3",
        ("Pages", "number"): 320,
        ("Origin", "text"): "Wick",
        ("Stock", "list"): ["3", "0"],
        ("Gift", "boolean"): True,
        ("Absent", "text"): None,
    }
    fields = {label: {"label": label, "type": kind} for label, kind in wanted}
    assert await extract(html, {"fields": fields}) == [
        {label: value for (label, _), value in wanted.items()}
    ]


async def test_a_label_finds_its_column_among_merged_cells(extract):
    html = """<table><thead><tr><th rowspan=2>Boat<th colspan=2>Fares<tr><th>Day<th>Week<tbody>
    <tr><td rowspan=2>Heron<td>1<td>10<tr><td>2<td>20<tr><td colspan=2>Tern<td>30</table>"""
    fields = {label: {"label": label, "type": "list"} for label in ("Boat", "Week")}
    assert await extract(html, {"fields": fields}) == [
        {"Boat": ["Heron", "Tern"], "Week": ["10", "20", "30"]}
    ]


async def test_selectors_with_text_scope_and_the_next_row(extract):
    boat = """<tr class=boat><td><ul><li><b>Dinghy</b></ul><td>{0}<script>"berth"</script>
    <tr><td><span>Berth:</span> <i>{1}</i><td><span>Draught, "m"</span> <i>2</i>"""
    html = f"<table>{boat.format('Heron', 'A1')}{boat.format('Tern', 'B2')}</table>"
    fields = {
        "name": ":scope > td:not(:has(ul))",
        "berth": "+ tr span:has-text(berth) + i",
        "draught": """:scope + tr td:has(> span:has-text('T, "M"')) i""",
        "other": "+ tr td:not(:has-text('Berth')) i",
        "in_script": "td:has-text('berth')",
        "both": {"selector": "+ tr i, :scope b", "type": "list"},
    }
    assert await extract(html, {"item": "tr.boat:has-text('tern')", "fields": fields}) == [
        {"name": "Tern", "berth": "B2", "draught": "2", "other": "2", "in_script": None}
        | {"both": ["Dinghy", "B2", "2"]}
    ]


async def test_nested_items_and_the_types_boolean_datetime_and_html(extract):
    html = """<div class=d>A <em>fine</em> oar<input type=password value=s3cret></div>
    <time datetime=2024-05-06T07:08:09Z>Monday</time><p id=on>In stock</p><p id=odd>Perhaps</p>
    <link itemprop=availability href=https://schema.org/OutOfStock>
    <p class=size><b>S</b> <i>$1</i><button disabled>Buy</button><p class=size><b>L</b> <i>Ask</i>
    <button>Buy</button>"""
    size = {"name": "b", "price": {"selector": "i", "type": "price"}}
    size["is_out"] = {"selector": "button", "attribute": "disabled", "type": "boolean"}
    fields = {
        "html": {"selector": ".d", "type": "html"},
        "at": {"selector": "time", "type": "datetime"},
        **{name: {"selector": f"#{name}", "type": "boolean"} for name in ("on", "odd")},
        "offered": {"selector": "[itemprop=availability]", "type": "boolean"},
        "sizes": {"item": ".size", "fields": size},
    }
    [record] = await extract(html, {"fields": fields})
    assert record.pop("_problems").keys() == {"odd", "sizes"}
    assert record == {
        "html": 'A <em>fine</em> oar<input type="password">',
        "at": datetime.datetime(2024, 5, 6, 7, 8, 9, tzinfo=datetime.UTC),
        "on": True,
        "odd": None,
        "offered": False,
        "sizes": [
            {"name": "S", "price": 1, "is_out": True},
            {"name": "L", "price": None, "is_out": False},
        ],
    }


def test_stored_html_takes_schemas_by_url():
    schemas = [{"urls": f"/{n}/*", "name": n, "fields": {n: "h1"}} for n in "ab"]
    assert extract_html(b"<h1>T", schemas, url="http://s.test/b/1") == [{"b": "T", "_schema": "b"}]
    assert len(extract_html("<h1>T", schemas)) == 2
    with pytest.raises(FailedError, match="has no number"):
        extract_html("<h1>T", {"fields": {"n": {"selector": "h1", "type": "number"}}})
    for selector in ("a:has-text(", "a > > b:has-text(x)", ":is(a:has-text(x))", "a :scope", "+"):
        with pytest.raises(InvalidArgsError, match="not a CSS selector"):
            extract_html("", {"fields": {"a": selector}})


async def test_json_ld(extract):
    offers = [{"@type": "Offer", "price": "1.299"}, {"@type": "Offer", "price": 5}]
    product = {"@type": "Product", "name": "A &amp; B", "brand": {"@id": "#b"}, "offers": offers}
    data = {"@graph": [product, {"@id": "#b", "name": "Acme"}]}
    html = f"<html lang=de><script type=application/ld+json>{json.dumps(data)}</script><p>Text"
    fields = {
        "name": {"json_ld": "Product.name"},
        "brand": {"json_ld": "Product.brand"},
        "first": {"json_ld": "Product.offers.0.price", "type": "price"},
        "any": {"json_ld": "Product.offers.price", "type": "price"},
    }
    [record] = await extract(html, {"fields": fields})
    assert "2 values" in record.pop("_problems")["any"]
    assert record == {"name": "A & B", "brand": "Acme", "first": Decimal("1.299"), "any": None}
    each = {"price": {"json_ld": "price", "type": "number"}}
    records = await extract(html, {"item": {"json_ld": "Product.offers"}, "fields": each})
    assert records == [{"price": 1.299}, {"price": 5}]


@pytest.mark.parametrize("count", [2, 200])
async def test_a_sketerm_gives_records(plain_browser, site, count):
    html, schema = column(range(count), "number")
    async with plain_browser.open_page(site.add("/", html)) as page:
        assert await page.extract(schema) == [{"v": number} for number in range(count)]


async def test_into_and_strict(browser, site, tmp_path):
    @dataclasses.dataclass
    class Row:
        v: float

    schema = tmp_path / "schema.TOML"
    schema.write_text('\ufeffItem = "tr"\r\n\r\n[fields]\r\nv = { type = "Price" }\r\n')
    async with browser.open_page(site.add("/", column(["$1.50"], "price")[0])) as page:
        assert await page.extract(schema, into=Row) == [Row(1.5)]
        await page.set_content(column(["$1", "Ask"], "price")[0])
        with pytest.raises(FailedError, match="item 2, v: 'Ask' has no number"):
            await page.extract(schema)
        for bad, cause in [
            ({"item": "li"}, "a schema is like"),
            ({"fields": {"a": "li["}}, "not a CSS selector"),
            ({"fields": {"a": {"selector": "li", "type": "money"}}}, "types are"),
            ({"fields": {"a": {"selecter": "li"}}}, "selecter"),
            ({"fields": {"a": {"selector": "li", "pattern": "("}}}, "no regular expression"),
        ]:
            with pytest.raises(InvalidArgsError, match=cause):
                await page.extract(bad)
