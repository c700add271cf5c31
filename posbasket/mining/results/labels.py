"""Vectorised conversion between lattice nodes and product labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from posbasket.core.baskets import Label
from posbasket.core.sales import to_name_key
from posbasket.mining.results.lattice import Lattice, NodeArray


def find_label_indices(labels: Sequence[Label], requested: Iterable[Label]) -> list[int | None]:
    """Return the index in `labels` of each distinct label in `requested`, or None where there is no match.

    An exact match is preferred. Otherwise a label matches if it differs only in case, whitespace or type.
    """
    index_by_label = {label: index for index, label in enumerate(labels)}
    matches = {label: index_by_label.get(label) for label in requested}
    if None not in matches.values():
        return list(matches.values())
    index_by_key = {to_name_key(str(label)): index for index, label in enumerate(labels)}
    return [index_by_key.get(to_name_key(str(label))) if index is None else index for label, index in matches.items()]


def _to_sort_key(label: Label) -> tuple[bool, Label, Label]:
    """Return a key that sorts integers first, then strings case-insensitively."""
    return (True, label.casefold(), label) if isinstance(label, str) else (False, label, label)


@dataclass(frozen=True, eq=False)
class LabeledLattice:
    """A lattice with the labels of its ranks. Every `nodes` parameter is a 1-D array, which may contain duplicates."""

    lattice: Lattice
    labels: Sequence[Label]  # indexed by item, infrequent items included
    items_by_rank: NDArray[np.intp]

    @cached_property
    def _label_order(self) -> tuple[NDArray[np.object_], NDArray[np.int32]]:
        """The frequent labels in alphabetical order, and each rank's ordinal: its 1-based index in that order."""
        labels = [self.labels[item] for item in self.items_by_rank.tolist()]
        keys = [_to_sort_key(label) for label in labels]
        order = sorted(range(len(labels)), key=keys.__getitem__)
        ordinals = np.empty(len(labels), np.int32)
        ordinals[order] = np.arange(1, len(labels) + 1)
        return np.fromiter(labels, object, len(labels))[order], ordinals

    def _find_unique_nodes(self, nodes: NodeArray) -> tuple[NodeArray, NodeArray]:
        """Return the sorted unique nodes and the inverse indices, as `np.unique` does. Many rules share a node."""
        if len(nodes) * 16 < len(self.lattice):
            return np.unique(nodes, return_inverse=True)
        is_used = np.zeros(len(self.lattice), np.bool_)
        is_used[nodes] = True
        return is_used.nonzero()[0], is_used.cumsum(dtype=np.int32).take(nodes) - 1

    def _build_ordinal_matrix(self, nodes: NodeArray) -> NDArray[np.int32]:
        """Return one row per node: the ordinals of its items in ascending order, padded with trailing zeros."""
        ordinals = self._label_order[1]
        columns = [
            np.where(ancestors, ordinals[self.lattice.ranks[ancestors]], 0)
            for ancestors in self.lattice.iter_ancestors(nodes)
        ]
        # Subtracting 1 wraps the zero padding to the largest uint32, so that it sorts last.
        matrix = ((np.column_stack(columns) if columns else nodes[:, None]) - 1).astype(np.uint32)
        matrix.sort(axis=1)
        return np.asarray(matrix.view(np.int32) + 1, np.int32)

    def get_unique_labels(self, nodes: NodeArray) -> tuple[list[tuple[Label, ...]], list[int]]:
        """Return the sorted labels of each unique node, and for each of `nodes` its index in that list."""
        unique_nodes, inverse = self._find_unique_nodes(nodes)
        matrix = self._build_ordinal_matrix(unique_nodes)
        label_tuples: list[tuple[Label, ...]] = []
        for size, (start, end) in enumerate(pairwise(unique_nodes.searchsorted(self.lattice.level_offsets).tolist())):
            if start < end:
                label_tuples += zip(*self._label_order[0].take(matrix[start:end, :size].T - 1).tolist(), strict=True)
        return label_tuples, inverse.tolist()

    def get_labels(self, nodes: NodeArray) -> list[tuple[Label, ...]]:
        """Return the alphabetically sorted labels of each of `nodes`."""
        label_tuples, inverse = self.get_unique_labels(nodes)
        return [label_tuples[index] for index in inverse]

    def compute_sort_keys(self, nodes: NodeArray) -> NDArray[np.intp]:
        """Return one integer per node, such that the integers sort in the alphabetical order of the nodes' labels."""
        unique_nodes, inverse = self._find_unique_nodes(nodes)
        keys = np.empty(len(unique_nodes), np.intp)
        smallest_dtype = np.min_scalar_type(len(self.items_by_rank))  # NumPy sorts small integer types in linear time
        matrix = self._build_ordinal_matrix(unique_nodes).astype(smallest_dtype)
        keys[np.lexsort(matrix.T[::-1])] = np.arange(len(unique_nodes))
        return keys.take(inverse)

    def has_any_rank(self, nodes: NodeArray, rank_mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return a mask over `nodes` of those that contain a rank for which `rank_mask` is true."""
        unique_nodes, inverse = self._find_unique_nodes(nodes)
        has_rank = np.zeros(len(unique_nodes), np.bool_)
        for ancestors in self.lattice.iter_ancestors(unique_nodes):
            has_rank |= rank_mask.take(self.lattice.ranks.take(ancestors)) & (ancestors != 0)
        return has_rank.take(inverse)

    def match_text(self, text: str) -> NDArray[np.bool_]:
        """Return a mask of the ranks whose label contains `text`, ignoring case."""
        folded_text = text.casefold()
        items = self.items_by_rank.tolist()
        return np.array([folded_text in str(self.labels[item]).casefold() for item in items], np.bool_)

    def match_products(self, products: Iterable[Label]) -> NDArray[np.bool_]:
        """Return a mask of the ranks whose label matches one of `products`. Unknown products are ignored."""
        items = [item for item in find_label_indices(self.labels, products) if item is not None]
        return np.isin(self.items_by_rank, items)
