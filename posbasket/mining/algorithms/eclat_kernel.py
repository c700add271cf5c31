# cython: infer_types=True, cdivision=True
"""Eclat (Zaki, 2000): a depth-first search that counts an itemset by intersecting the tidsets of two of its subsets.

As in the paper, pairs are counted from the baskets. A tidset (the set of baskets that contain an itemset) is stored as
a bitset over only those baskets that contain the itemset's least frequent item. Each extension is at least as frequent
as that item, so together the bitsets need no more bits than the baskets have entries.
"""

import cython

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.job import Int32Array

if not cython.compiled:
    from posbasket.mining.algorithms.miner_kernel import Miner
    from posbasket.mining.algorithms.pointers import (
        Index,
        IntPointer,
        Word,
        WordPointer,
        cast_to_ints,
        clear_words,
        make_bit,
        popcount,
        slice_ints,
        slice_words,
    )


def mine_eclat(context: SearchContext) -> Int32Array:
    """Return the itemset tree of `context`, mined with Eclat."""
    encoded = context.encode_rows()
    return context.extend_tree(
        context.build_singleton_tree(), lambda: EclatMiner(context).attach_rows(encoded).mine_batch
    )


class EclatMiner(Miner):
    def mine_rank(self, rank: Index) -> None:
        self.project_rank(rank)
        self.mine_node(rank + 1, 1, rank, self.identity_ranks)

    def mine_node(self, node: Index, size: Index, item: Index, ranks: IntPointer) -> None:
        """Record the descendants of `node`, a `size`-itemset. `projection` must be that of its last item, `item`."""
        first_child = self.next_node
        should_recurse: cython.bint = size + 1 < self.max_size
        child_count = self.find_extensions(item, should_recurse)
        child_ranks = self.record_extensions(node, size + 1, ranks, child_count)
        if should_recurse and child_count > 1:
            self.mine_siblings(first_child, size + 1, child_ranks, child_count, self.extension_supports[child_count])

    def mine_siblings(
        self, first_node: Index, size: Index, ranks: IntPointer, sibling_count: Index, basket_count: Index
    ) -> None:
        """Record the descendants of `sibling_count` siblings of `size` items, numbered from `first_node`.

        Sibling i has rank `ranks[i]`. `projection` must be their parent's compacted projection, of `basket_count` rows.
        """
        word_count: Index = (basket_count + 127) // 128 * 2
        bitsets = self.allocate_words((sibling_count + 1) * word_count)
        clear_words(bitsets, (sibling_count + 1) * word_count)
        projection = self.projection
        basket: Index = 0
        for cell in range(self.projection_length):
            item: Index = projection[cell]
            bitsets[item * word_count + (basket >> 6)] |= make_bit(basket)
            basket += item == sibling_count
        self.mine_bitsets(first_node, size, ranks, bitsets, sibling_count, word_count)

    def mine_bitsets(
        self,
        first_node: Index,
        size: Index,
        ranks: IntPointer,
        bitsets: WordPointer,
        sibling_count: Index,
        word_count: Index,
    ) -> None:
        """Like `mine_siblings`, from the siblings' tidsets: `bitsets` has shape (`sibling_count`, `word_count`)."""
        saved_top, min_count = self.stack_top, self.min_count
        child_bitsets = self.allocate_words(sibling_count * (word_count + 1))
        child_ranks = cast_to_ints(slice_words(child_bitsets, sibling_count * word_count, sibling_count))
        child_supports = slice_ints(child_ranks, sibling_count)
        for sibling in range(sibling_count - 1, 0, -1):
            bitset = slice_words(bitsets, sibling * word_count, word_count)
            child_count: Index = 0
            for other in range(sibling):
                target = slice_words(child_bitsets, child_count * word_count, word_count)
                support_count = intersect_bitsets(
                    target, bitset, slice_words(bitsets, other * word_count, word_count), word_count
                )
                child_ranks[child_count], child_supports[child_count] = ranks[other], support_count
                child_count += support_count >= min_count
            self.check_cancelled()
            if child_count:
                first_child = self.record_children(
                    first_node + sibling, size + 1, child_ranks, child_supports, child_count
                )
                if child_count > 1 and size + 1 < self.max_size:
                    self.mine_bitsets(first_child, size + 1, child_ranks, child_bitsets, child_count, word_count)
        self.release_to(saved_top)


def intersect_bitsets(target: WordPointer, left: WordPointer, right: WordPointer, word_count: Index) -> Index:
    """Write `left & right` to `target`, and return the number of set bits. `word_count` must be even."""
    bit_count: Index = 0
    for index in range(0, word_count, 2):
        low_word: Word = left[index] & right[index]
        high_word: Word = left[index + 1] & right[index + 1]
        target[index], target[index + 1] = low_word, high_word
        bit_count += popcount(low_word) + popcount(high_word)
    return bit_count
