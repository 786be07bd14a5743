"""Decision trees as plain arrays, so that they load anywhere and predict without their library."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._compiled import compiled, dense
from ..storage import stored

_LANES = 8  # Tuned for speed: rows that descend together, which hides the wait for each node.


@compiled
def _descend(
    roots: np.ndarray, features: np.ndarray, cuts: np.ndarray, children: np.ndarray, z: np.ndarray
) -> np.ndarray:
    """The (trees, n) leaves of rows whose number is a multiple of `_LANES`."""
    leaves = np.empty((len(roots), len(z)), np.uint32)
    for tree in range(len(roots)):
        for start in range(0, len(z), _LANES):
            nodes = leaves[tree, start : start + _LANES]
            for lane in range(_LANES):
                nodes[lane] = roots[tree]
            moved = True
            while moved:
                moved = False
                for lane in range(_LANES):
                    node = nodes[lane]
                    right = z[start + lane, features[node]] > cuts[node]
                    nodes[lane] = children[node] + np.uint32(right)
                    moved |= nodes[lane] != node
    return leaves


@compiled
def _breadth_first(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order a tree's nodes so that siblings are adjacent; give each one's first child's place.

    A leaf, marked by a negative `left`, is its own child.
    """
    order, children, size = np.zeros(len(left), np.int64), np.empty(len(left), np.int64), 1
    for place in range(len(left)):
        if place == size:
            break
        node, children[place] = order[place], place
        if left[node] >= 0:
            order[size], order[size + 1], children[place] = left[node], right[node], size
            size += 2
    return order[:size], children[:size]


@stored("trees")
@dataclass(frozen=True)
class Trees:
    """Many trees in shared arrays. A row goes to `children`, plus 1 if above the node's cut."""

    roots: np.ndarray
    features: np.ndarray
    cuts: np.ndarray
    children: np.ndarray

    @classmethod
    def single(
        cls, left: np.ndarray, right: np.ndarray, features: np.ndarray, cuts: np.ndarray
    ) -> tuple["Trees", np.ndarray]:
        """Convert a tree whose root is node 0; also return the old number of each new node."""
        order, children = _breadth_first(dense(left, np.int64), dense(right, np.int64))
        leaf = left[order] < 0
        features = np.where(leaf, 0, features[order]).astype(np.uint16)
        cuts = round_down(np.where(leaf, np.inf, cuts[order]))
        return cls(np.zeros(1, np.uint32), features, cuts, children.astype(np.uint32)), order

    @classmethod
    def join(cls, parts: Sequence["Trees"]) -> "Trees":
        starts = np.cumsum([0, *(len(part.cuts) for part in parts[:-1])]).astype(np.uint32)
        return cls(
            np.concatenate([part.roots + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.cuts for part in parts]),
            np.concatenate([p.children + start for p, start in zip(parts, starts, strict=True)]),
        )

    def leaves(self, z: np.ndarray) -> np.ndarray:
        """The (trees, n) leaves that the rows of z reach."""
        padded = np.zeros((-(-len(z) // _LANES) * _LANES, z.shape[1]), np.float32)
        padded[: len(z)] = z
        return _descend(self.roots, self.features, self.cuts, self.children, padded)[:, : len(z)]


def round_down(cuts: np.ndarray) -> np.ndarray:
    """Covariates are compared in single precision, so this changes no decision."""
    rounded = cuts.astype(np.float32)
    return np.where(rounded > cuts, np.nextafter(rounded, np.float32(-np.inf)), rounded)
