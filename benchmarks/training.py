"""Labels blocks from a page's known text, and fits the reader's classifier to them."""

import json
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import wcxb
from catboost import CatBoostClassifier
from scipy import sparse
from sklearn.linear_model import SGDClassifier

from sketerm_async._reader.content.features import Features
from sketerm_async._reader.content.model import Model
from sketerm_async._reader.content.tokens import BUCKETS

GRAM = 4
INNER_FOLDS = 4
# Blocks are drawn by their weight, since most of a page's blocks are a word or two of a menu.
ROWS = 180_000
TREES, DEPTH = 500, 6


@dataclass
class Example:
    features: Features
    labels: np.ndarray
    weights: np.ndarray
    site: int


def labelled(blocks, truth):
    """The part of each block that is in `truth`, and how much the block matters to the score."""
    wanted = wcxb.words(truth)
    grams = set(zip(*(wanted[n:] for n in range(GRAM)), strict=False))
    lines = {tuple(wcxb.words(line)) for line in truth.split("\n")}
    texts = [tuple(wcxb.words(block.words)) for block in blocks]
    stream = [word for text in texts for word in text]
    covered = np.zeros(len(stream) + 1)
    for at, gram in enumerate(zip(*(stream[n:] for n in range(GRAM)), strict=False)):
        if gram in grams:
            covered[at + 1 : at + 1 + GRAM] = 1
    sizes = np.array([len(text) for text in texts])
    ends, running = np.cumsum(sizes), np.cumsum(covered)
    labels = (running[ends] - running[ends - sizes]) / np.maximum(sizes, 1)
    joined = f" {' '.join(wanted)} "
    context = np.convolve(np.pad(labels, 3), [1, 2, 3, 0, 3, 2, 1], "valid") / 12
    places = defaultdict(list)
    for at, text in enumerate(texts):
        if text:
            places[text].append(at)
            is_quoted = len(text) < GRAM and context[at] > 0.4 and f" {' '.join(text)} " in joined
            if text in lines or is_quoted:
                labels[at] = 1
    # Of a text that the page repeats, only as many copies count as the truth has.
    for text, copies in places.items():
        if len(copies) > 1 and labels[copies].any():
            room = max(joined.count(f" {' '.join(text[:8])} "), 1)
            labels[sorted(copies, key=lambda at: -round(context[at], 1))[room:]] = 0
    return labels, (sizes + (sizes > 0)) / (len(wanted) + 100)


def _bags(bags):
    values = np.repeat(1 / np.sqrt(bags.sizes), bags.sizes)
    starts = np.concatenate(([0], np.cumsum(bags.sizes)))
    return sparse.csr_matrix((values, bags.tokens, starts), (len(bags.sizes), BUCKETS))


def _inputs(features, rows):
    """What `Features.views` sums for these blocks, as a sparse matrix for each view."""
    words, names = _bags(features.words), _bags(features.names)[features.name_of]
    around = (features.start <= rows[:, None]) & (rows[:, None] < features.end)
    near = sum(names[boxes[rows]] for boxes in (features.box, *features.ancestors[:3]))
    return words[rows], words[features.heading[rows]], sparse.csr_matrix(around) @ names, near


class Sample:
    """The blocks that stand for a set of pages."""

    def __init__(self, examples, rows=ROWS):
        random = np.random.default_rng(0)
        self.examples = examples
        # No page counts for much more than another, however little of it is content.
        weights = [e.weights / np.sqrt(max(e.weights.sum() / 4, 1)) for e in examples]
        scale = rows / sum(np.sqrt(each).sum() for each in weights)
        chances = [np.minimum(np.sqrt(each) * scale, 1) for each in weights]
        self.rows = [np.flatnonzero(random.random(len(each)) < each) for each in chances]
        parts = list(zip(examples, self.rows, weights, chances, strict=True))
        self.labels = np.concatenate([e.labels[rows] for e, rows, _, _ in parts])
        self.weights = np.concatenate([w[rows] / c[rows] for _, rows, w, c in parts])
        self.weights /= self.weights.mean()
        self.sites = np.concatenate([np.full(len(rows), e.site) for e, rows, _, _ in parts])
        inputs = [_inputs(e.features, rows) for e, rows, _, _ in parts]
        self.inputs = [sparse.vstack(view, "csr") for view in zip(*inputs, strict=True)]

    def linear(self, chosen):
        """The weights of the four linear models, fitted to the `chosen` rows."""
        columns = []
        for inputs, penalty in zip(self.inputs, (1e-5, 1e-4, 1e-3, 1e-3), strict=True):
            inputs = inputs[chosen]
            # A token of one or two sites says nothing about another site.
            sites = self.sites[chosen]
            owners = sparse.csr_matrix((np.ones(len(sites)), (sites, np.arange(len(sites)))))
            is_common = np.asarray(((owners @ inputs) > 0).sum(axis=0)).ravel() >= 3
            model = SGDClassifier(
                "log_loss", alpha=penalty, max_iter=6, tol=None, average=True, random_state=0
            )
            model.set_params(learning_rate="constant", eta0=0.02 if penalty > 1e-4 else 0.1)
            model.fit(
                inputs @ sparse.diags(is_common * 1.0),
                self.labels[chosen] > 0.5,
                sample_weight=np.minimum(self.weights[chosen], 5),
            )
            columns.append(model.coef_[0])
        return np.array(columns, np.float32).T.copy()

    def stacked(self):
        """Each row's features. Its linear scores come from models that never saw its site."""
        linears = [self.linear(self.sites % INNER_FOLDS != fold) for fold in range(INNER_FOLDS)]
        parts = [
            e.features.matrix(e.features.views(linears[e.site % INNER_FOLDS]))[:, rows]
            for e, rows in zip(self.examples, self.rows, strict=True)
        ]
        return np.hstack(parts).T, np.mean(linears, axis=0).astype(np.float16).astype(np.float32)


def boosted(matrix, labels, weights, trees=TREES):
    model = CatBoostClassifier(
        iterations=trees,
        depth=DEPTH,
        learning_rate=35 / trees,
        loss_function="CrossEntropy",
        border_count=32,
        rsm=0.2,
        l2_leaf_reg=30,
        bootstrap_type="Bernoulli",
        subsample=0.5,
        leaf_estimation_iterations=1,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )
    return model.fit(matrix, labels, sample_weight=weights)


def fit(examples):
    sample = Sample(examples)
    matrix, linear = sample.stacked()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        boosted(matrix, sample.labels, sample.weights).save_model(str(path), format="json")
        saved = json.loads(path.read_text())
    trees = saved["oblivious_trees"]
    features = np.zeros((DEPTH, len(trees)), np.int16)
    borders = np.full((DEPTH, len(trees)), np.inf, np.float32)
    leaves = np.zeros((len(trees), 2**DEPTH), np.float32)
    for number, tree in enumerate(trees):
        leaves[number, : len(tree["leaf_values"])] = tree["leaf_values"]
        for level, split in enumerate(tree["splits"]):
            features[level, number] = split["float_feature_index"]
            borders[level, number] = split["border"]
    leaves[0] += saved["scale_and_bias"][1][0]
    return Model(linear, features, borders, leaves)
