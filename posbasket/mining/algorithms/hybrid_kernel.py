# cython: infer_types=True, cdivision=True
"""The main strategy of `auto`: each branch of the search uses the cheaper of two counting methods.

While a branch's projection is sparse, it is distributed into one occurrence list per item, and counted directly (the
occurrence deliver of LCM; Uno, Kiyomi and Arimura, 2004). Once it is dense, the branch continues with Eclat.
"""

import cython

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.job import Int32Array

if not cython.compiled:
    from posbasket.mining.algorithms.eclat_kernel import EclatMiner
    from posbasket.mining.algorithms.pointers import (
        Index,
        IntPointer,
        cast_to_bytes,
        compute_ratio,
        slice_bytes,
        slice_ints,
    )


def mine_hybrid(context: SearchContext) -> Int32Array:
    """Return the itemset tree of `context`, mined from rank rows with occurrence deliver and Eclat."""
    encoded = context.encode_rows()
    return context.extend_tree(
        context.build_singleton_tree(), lambda: HybridMiner(context).attach_rows(encoded).mine_batch
    )


class HybridMiner(EclatMiner):
    def mine_siblings(
        self, first_node: Index, size: Index, ranks: IntPointer, sibling_count: Index, basket_count: Index
    ) -> None:
        if self.is_dense(sibling_count, basket_count):
            EclatMiner.mine_siblings(self, first_node, size, ranks, sibling_count, basket_count)
        else:
            self.deliver_occurrences(first_node, size, ranks, sibling_count)

    def deliver_occurrences(self, first_node: Index, size: Index, ranks: IntPointer, sibling_count: Index) -> None:
        """Like `mine_siblings`, for a sparse `projection`: list the rows of each sibling, then recurse on each."""
        rows, length = self.projection, self.projection_length
        row_starts, positions, cursors = (
            self.allocate_ints(length),
            cast_to_bytes(self.allocate_ints(length // 4 + 1)),
            self.allocate_ints(sibling_count + 1),
        )
        occurrence: Index = 0
        for item in range(sibling_count + 1):
            cursors[item] = occurrence
            occurrence += self.extension_supports[item]
        row_start: Index = 0
        for cell in range(length):
            item = rows[cell]
            occurrence = cursors[item]
            cursors[item] = occurrence + 1
            row_starts[occurrence], positions[occurrence] = row_start, (cell - row_start) & 255
            row_start = cell + 1 if item == sibling_count else row_start
        for item in range(sibling_count - 1, 0, -1):
            occurrence = cursors[item - 1]  # each cursor has advanced to the next item's first occurrence
            saved_top = self.stack_top
            self.project_item(
                rows,
                slice_ints(row_starts, occurrence),
                slice_bytes(positions, occurrence),
                cursors[item] - occurrence,
                item,
            )
            self.mine_node(first_node + item, size, item, ranks)
            self.release_to(saved_top)

    def is_dense(self, sibling_count: Index, basket_count: Index) -> bool:
        """Return whether intersecting all pairs of the siblings' bitsets is cheaper than counting `projection`.

        Both cost estimates are in units of one word intersection.
        """
        length = self.projection_length
        intersection_cost = compute_ratio(sibling_count * sibling_count, 2) * (basket_count // 64 + 4)
        counting_cost = length * (10 + 3 * compute_ratio(length, basket_count))
        return intersection_cost < counting_cost
