# cython: infer_types=True, cdivision=True
"""The strategy of `auto` for few frequent items, where a basket fits in a bit mask of a few words.

The masks of the baskets that contain an item form a bit matrix. Its transpose has one bitset of those baskets for each
lower rank, which is the input that Eclat needs. No basket is sorted or iterated over item by item.

Masks are stored as planes: plane p contains word p of every mask.
"""

import cython

from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.encoding import EncodedMasks
from posbasket.mining.job import Int32Array

if not cython.compiled:
    from posbasket.mining.algorithms.eclat_kernel import intersect_bitsets
    from posbasket.mining.algorithms.hybrid_kernel import HybridMiner
    from posbasket.mining.algorithms.pointers import (
        Index,
        Word,
        WordPointer,
        cast_to_ints,
        clear_words,
        make_bit,
        popcount,
        prefetch,
        slice_ints,
        slice_words,
        to_int_pointer,
        to_word_pointer,
    )


def mine_hybrid_on_masks(context: SearchContext) -> Int32Array:
    """Return the itemset tree of `context`, mined from bit masks with occurrence deliver and Eclat."""
    encoded = context.encoder.encode_masks(context.items_by_rank, context.job)
    return context.extend_tree(
        context.build_singleton_tree(), lambda: MaskMiner(context).attach_masks(encoded).mine_batch
    )


class MaskMiner(HybridMiner):
    def attach_masks(self, encoded: EncodedMasks) -> MaskMiner:
        """Use `encoded` as the input, and return this miner."""
        self.encoded = encoded  # keeps the arrays behind the pointers alive
        self.rank_offsets, self.occurrences, self.masks = (
            to_int_pointer(encoded.rank_offsets),
            to_int_pointer(encoded.occurrences),
            to_word_pointer(encoded.masks),
        )
        self.basket_count, self.has_long_rows = encoded.masks.shape[1], self.rank_count > 256
        return self

    def mine_rank(self, rank: Index) -> None:
        stride: Index = (self.rank_offsets[rank + 1] - self.rank_offsets[rank]) // 128 * 128 + 128  # words per plane
        planes = self.allocate_words((rank + 63) // 64 * stride)
        basket_count = self._gather_masks(rank, planes, stride)
        if basket_count >= self.min_count:
            self._mine_planes(rank, planes, stride, basket_count)

    def _mine_planes(self, rank: Index, planes: WordPointer, stride: Index, basket_count: Index) -> None:
        """Record the itemsets whose highest rank is `rank`, from `basket_count` gathered masks. Overwrites `planes`."""
        word_count: Index = (basket_count + 127) // 128 * 2
        extension_count: Index = 0
        projection_length: Index = basket_count
        for base_rank in range(0, rank, 64):
            plane = slice_words(planes, base_rank // 64 * stride, stride)
            clear_words(
                slice_words(plane, basket_count, 64 * word_count - basket_count), 64 * word_count - basket_count
            )
            self._transpose_plane(plane, word_count, min(rank - base_rank, 64))
            for other_rank in range(base_rank, min(base_rank + 64, rank)):
                bitset = slice_words(plane, (other_rank - base_rank) * word_count, word_count)
                # Self-intersection counts the bitset and copies it, packing the extensions at the start of `planes`.
                support_count = intersect_bitsets(
                    slice_words(planes, extension_count * word_count, word_count), bitset, bitset, word_count
                )
                self.extensions[extension_count], self.extension_supports[extension_count] = other_rank, support_count
                is_frequent: Index = support_count >= self.min_count
                extension_count += is_frequent
                projection_length += is_frequent * support_count

        first_child = self.next_node
        ranks = self.record_extensions(rank + 1, 2, self.identity_ranks, extension_count)
        if extension_count > 1 and self.max_size > 2:
            self.projection_length, self.extension_supports[extension_count] = projection_length, basket_count
            if self.is_dense(extension_count, basket_count):
                self.mine_bitsets(first_child, 2, ranks, planes, extension_count, word_count)
            else:
                self._project_masks(rank, extension_count, planes, stride)
                self.deliver_occurrences(first_child, 2, ranks, extension_count)

    def _gather_masks(self, rank: Index, planes: WordPointer, stride: Index) -> Index:
        """Copy to `planes` the mask words below `rank` of the baskets that contain it, and return the basket count.

        For ranks up to 64, baskets without a lower rank are omitted. For higher ranks such baskets are rare.
        """
        basket_indices = slice_ints(self.occurrences, self.rank_offsets[rank])
        occurrence_count: Index = self.rank_offsets[rank + 1] - self.rank_offsets[rank]
        last_plane: Index = (rank - 1) >> 6
        for plane_index in range(last_plane + 1):
            self.check_cancelled()
            source = slice_words(self.masks, plane_index * self.basket_count, self.basket_count)
            plane = slice_words(planes, plane_index * stride, stride)
            for occurrence in range(occurrence_count):
                prefetch(
                    cast_to_ints(slice_words(source, basket_indices[min(occurrence + 48, occurrence_count - 1)], 1))
                )
                plane[occurrence] = source[basket_indices[occurrence]]
        if last_plane:
            return occurrence_count
        lower_rank_bits: Word = make_bit(rank - 1) | (make_bit(rank - 1) - 1)
        nonempty_count: Index = 0
        for occurrence in range(occurrence_count):
            mask: Word = planes[occurrence] & lower_rank_bits
            planes[nonempty_count] = mask
            nonempty_count += mask != 0
        return nonempty_count

    def _transpose_plane(self, plane: WordPointer, word_count: Index, row_count: Index) -> None:
        """Treat `plane` as 64 rows of `word_count` words, and transpose each column's 64 × 64 bit matrix in place.

        Only the first `row_count` output rows are valid. Each pass swaps the off-diagonal quadrants of every block,
        for block sizes from 64 × 64 bits down to 2 × 2.
        """
        half_size: Index = 32
        low_bits: Word = make_bit(32) - 1
        while half_size:
            self.check_cancelled()
            block_start: Index = 0
            while block_start < row_count:
                upper = slice_words(plane, block_start * word_count, half_size * word_count)
                lower = slice_words(plane, (block_start + half_size) * word_count, half_size * word_count)
                for index in range(half_size * word_count):
                    difference: Word = (upper[index] >> half_size ^ lower[index]) & low_bits
                    upper[index] ^= difference << half_size
                    lower[index] ^= difference
                block_start += 2 * half_size
            half_size >>= 1
            low_bits ^= low_bits << half_size

    def _project_masks(self, rank: Index, extension_count: Index, planes: WordPointer, stride: Index) -> None:
        """Build the compacted `projection` of `rank`, as `find_extensions` does, for baskets too sparse for bitsets."""
        extension_indices, extension_bits = self.allocate_ints(rank), self.allocate_words(rank // 64 + 1)
        clear_words(extension_bits, rank // 64 + 1)
        for extension in range(extension_count):
            extension_indices[self.extensions[extension]] = extension
            extension_bits[self.extensions[extension] >> 6] |= make_bit(self.extensions[extension])
        self.projection = projection = self.allocate_ints(self.projection_length + 16)
        cell: Index = 0
        for basket in range(self._gather_masks(rank, planes, stride)):
            for plane_index in range((rank + 63) // 64):
                word: Word = planes[plane_index * stride + basket] & extension_bits[plane_index]
                while word:
                    projection[cell] = extension_indices[64 * plane_index + popcount(~word & (word - 1))]
                    cell += 1
                    word &= word - 1
            projection[cell] = extension_count
            cell += 1
