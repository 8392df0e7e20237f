"""A django-oscar shop with known products."""

import contextlib
import json
import shutil
import sqlite3
import subprocess
from pathlib import Path

from tests.field.installs import built, python_bin
from tests.field.sites.prose import sentences
from tests.field.sites.running import running

HERE = Path(__file__).parent
CATEGORIES = ("Deck > Ropes", "Deck > Anchors", "Galley > Kettles", "Galley", "Charts")


def products(count=50):
    """Prices are in pounds. A description is HTML."""
    return [
        {
            "title": f"{('Brass', 'Ash', 'Hemp', 'Steel')[n % 4]} fitting no. {n}",
            "upc": f"{1000 + n * 37:06}",
            "description": f"<p>{sentences(f'product {n}', 3)}</p>",
            "category": CATEGORIES[n % len(CATEGORIES)],
            "price": f"{5 + n * n}.{n * 7 % 100:02}",
            "stock": n % 9,
        }
        for n in range(count)
    ]


class Shop:
    def __init__(self, folder, address):
        self.folder, self.address = folder, address

    def url(self, product=None):
        """Of the catalogue, or of the product at that index. That one redirects to its slug."""
        return f"{self.address}/catalogue/" + ("" if product is None else f"p_{product + 1}/")

    def set_price(self, upc, price):
        with contextlib.closing(sqlite3.connect(self.folder / "shop.db")) as db, db:
            db.execute(
                "UPDATE partner_stockrecord SET price = ? WHERE partner_sku = ?", (price, upc)
            )


@contextlib.contextmanager
def serving_shop(folder, stock=None):
    """A `Shop` with `stock`, or else `products()`."""
    command = [python_bin("sites") / "python", HERE / "oscar_site.py"]
    template = built(
        "oscar",
        [HERE / "oscar_site.py", HERE / "requirements.txt"],
        lambda into: subprocess.run([*command, "migrate"], cwd=into, check=True),
    )
    shutil.copytree(template, folder, dirs_exist_ok=True)
    (folder / "products.json").write_text(json.dumps(products() if stock is None else stock))
    with running(command, folder) as address:
        yield Shop(folder, address)
