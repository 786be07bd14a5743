"""Cells of the covariates that randomised trees have learned."""

from functools import cached_property

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from ..._checks import draw_seed
from ..._compiled import compiled, dense
from ..._work import run
from ...data import midranks
from .._sample import Sample
from .._trees import Trees
from ._histograms import LeafHistograms

# Tuned on the benchmark tables.
_N_TREES = 96
_N_FOLDS = 4  # each tree is grown without one of them
_COSINES = np.arange(1, 5)  # the frequencies that splits look at
_COLUMN_SHARE = 0.7
_ROWS_PER_LEAF_ROW = 50_000  # Tuned for speed: larger samples get larger leaves.


@compiled
def _gather(
    rows: np.ndarray,
    nodes: np.ndarray,
    spans: np.ndarray,
    node_rows: np.ndarray,
    bins: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to each of `rows` the weighted histogram, of mass 1, of the matching node's rows."""
    for k in range(len(rows)):
        cell, total = node_rows[spans[nodes[k], 0] : spans[nodes[k], 1]], 0.0
        for row in cell:
            total += weights[row]
        histogram, share = out[rows[k]], 1 / total
        for row in cell:
            histogram[bins[row]] += weights[row] * share


class HonestForest:
    """Deep trees, which can be pruned to any size of cell.

    They split on cosines of the response's rank, so they see shape as well as location. Each is
    grown without a quarter of the rows, which can therefore test it.
    """

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        n, weights = len(sample), dense(sample.weights)
        is_weighted = bool(np.ptp(weights))
        self._z = dense(sample.inputs.matrix, np.float32)
        ranks = midranks(sample.midpoints, weights)
        target = np.cos(np.pi * ranks[:, None] * _COSINES) / _COSINES**0.5
        splits = [
            split
            for _ in range(_N_TREES // _N_FOLDS)
            for split in sample.rows.cross_fitting_folds(_N_FOLDS, rng)
        ]
        self._out_of_bag = np.zeros((len(splits), n), dtype=bool)
        for number, (_, test) in enumerate(splits):
            self._out_of_bag[number, test] = True

        def grow(job: tuple[np.ndarray, int]) -> tuple[Trees, np.ndarray, np.ndarray]:
            train, seed = job
            z, leaf_rows = self._z[train], 1 + n // _ROWS_PER_LEAF_ROW
            regressor = ExtraTreeRegressor(
                max_features=_COLUMN_SHARE, min_samples_leaf=leaf_rows, random_state=seed
            )
            with config_context(skip_parameter_validation=True):
                w = weights[train] if is_weighted else None
                tree = regressor.fit(z, target[train], w, check_input=False).tree_
            left, sizes = tree.children_left, tree.n_node_samples
            trees, order = Trees.single(left, tree.children_right, tree.feature, tree.threshold)
            # Nodes are numbered depth first, so sorting rows by leaf puts each node's together.
            node_rows = train[np.argsort(tree.apply(z), kind="stable")].astype(np.uint32)
            first = np.cumsum(sizes * (left < 0)) - sizes * (left < 0)
            spans = np.column_stack([first, first + sizes])[order].astype(np.uint32)
            return trees, spans, node_rows

        jobs = [(train, draw_seed(rng)) for train, _ in splits]
        trees, spans, node_rows = zip(*run(grow, jobs, "Growing cells"), strict=True)
        for span, start in zip(spans, np.cumsum([0, *map(len, node_rows)]), strict=False):
            span += np.uint32(start)
        self._trees, self._weights = Trees.join(trees), weights
        # Node k stands for the rows node_rows[spans[k, 0] : spans[k, 1]].
        self._spans, self._node_rows = np.vstack(spans), np.concatenate(node_rows)

    @cached_property
    def _sizes(self) -> np.ndarray:
        return self._spans[:, 1] - self._spans[:, 0]

    @cached_property
    def _parents(self) -> np.ndarray:
        children = self._trees.children
        parents = np.arange(len(children), dtype=np.uint32)
        split = parents[children != parents]
        parents[children[split]] = parents[children[split] + 1] = split
        return parents

    def out_of_bag_leaves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a position in `rows` and its leaf, for each tree that was grown without it."""
        trees, positions = np.nonzero(self._out_of_bag[:, rows])
        return dense(positions, int), self._trees.leaves(self._z[rows])[trees, positions]

    def enlarge(self, nodes: np.ndarray, size: int) -> np.ndarray:
        """Replace each node by its lowest ancestor of at least `size` rows, or by its root."""
        nodes, climbing = nodes.copy(), np.arange(len(nodes))
        while len(climbing):
            here = nodes[climbing]
            climbing = climbing[(self._sizes[here] < size) & (self._parents[here] != here)]
            nodes[climbing] = self._parents[nodes[climbing]]
        return nodes

    def histograms(
        self, positions: np.ndarray, nodes: np.ndarray, bins: np.ndarray, n_bins: int
    ) -> np.ndarray:
        """For each position, the mean over its nodes of the histogram of their rows' `bins`."""
        out = np.zeros((positions.max() + 1, n_bins))
        _gather(positions, nodes, self._spans, self._node_rows, bins, self._weights, out)
        return out / out.sum(axis=1, keepdims=True)

    def prune(self, size: int, bins: np.ndarray) -> LeafHistograms:
        """Trees in which every row reaches what `enlarge` makes of its leaf."""
        deep, large = self._trees, self._sizes >= size
        everything = np.arange(len(large), dtype=np.uint32)
        inner = deep.children != everything
        split = inner & (large[deep.children] | large[deep.children + inner])
        kept = np.flatnonzero(split[self._parents] | (self._parents == everything))
        place = np.zeros(len(large), dtype=np.uint32)
        place[kept] = np.arange(len(kept))
        trees = Trees(
            place[deep.roots],
            deep.features[kept],
            np.where(split[kept], deep.cuts[kept], np.float32(np.inf)),
            place[np.where(split[kept], deep.children[kept], kept)],
        )
        spans = self._spans[self.enlarge(everything[kept], size)]
        return LeafHistograms.summarise(
            trees, spans, bins[self._node_rows], self._weights[self._node_rows]
        )
