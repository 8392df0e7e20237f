"""Trains the reader's block classifier on pages of WCXB, or cross-validates it.

It needs the `train` dependency group. Every other page is learned from without its styles and
JSON-LD, and every third also as if it were not English. Cross-validation keeps each site in one
fold, trains everything anew for each, and scores the text that `read_html` would give, with the
page's styles and JSON-LD and without.
"""

import argparse
import gc
from pathlib import Path

import numpy as np
import training
import wcxb
from measuring import print_table

from sketerm_async._reader import content
from sketerm_async._reader.content.choice import main_content
from sketerm_async._reader.content.features import Features
from sketerm_async._reader.content.landmarks import Landmarks
from sketerm_async._reader.facts.declared import Declared
from sketerm_async._reader.jobs import Options
from sketerm_async._reader.layout.walk import lay_out
from sketerm_async._reader.tree.stored import StoredPage, add_noscript
from sketerm_async._reader.writing.pages import write

WEIGHTS = Path(content.__file__).with_name("weights.npz")
FORMS = {"as saved": lambda html: html, "no styles or JSON-LD": wcxb.stripped}


def laid_out(html):
    document = StoredPage(html, "http://site.test/page").document(Options())
    add_noscript(document, None)
    return lay_out(document), document.head


def examples_of(pages):
    """Each page that has any text, with what is learned from it."""
    sites, forms = {}, list(FORMS.values())
    for number, page in enumerate(pages):
        layout, head = laid_out(forms[number % 2](page["html"]))
        if layout.blocks and page["main_content"]:
            labels, weights = training.labelled(layout.blocks, page["main_content"])
            site = sites.setdefault(wcxb.site_of(page), len(sites))
            for as_foreign in (False, True)[: 1 + (number % 3 == 0)]:
                features = Features(layout, head, Landmarks(layout), as_foreign=as_foreign)
                yield page, training.Example(features, labels, weights, site)


def cross_validate(pages, examples, folds):
    models = [
        training.fit([each for page, each in examples if wcxb.fold_of(page, folds) != fold])
        for fold in range(folds)
    ]
    for name, form in FORMS.items():
        scores = []
        for page in pages:
            layout, head = laid_out(form(page["html"]))
            judge = models[wcxb.fold_of(page, folds)].logits
            blocks = main_content(layout, head, Declared(head), judge)
            text = write(blocks, "", links=False, images=False).text
            scores.append((page["type"], wcxb.score(text, page["main_content"])))
        print_table([name.capitalize(), "Pages", "Precision", "Recall", "F1"], wcxb.by_type(scores))
        print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="pages.jsonl or pages.jsonl.xz")
    parser.add_argument("--folds", type=int, help="cross-validate, and leave the weights alone")
    options = parser.parse_args()
    gc.set_threshold(200_000)
    pages = list(wcxb.load(options.pages))
    examples = list(examples_of(pages))
    if options.folds:
        cross_validate(pages, examples, options.folds)
    else:
        model = training.fit([each for _, each in examples])
        np.savez_compressed(
            WEIGHTS, **model._asdict() | {"linear": model.linear.astype(np.float16)}
        )
        print(f"{WEIGHTS}: {WEIGHTS.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
