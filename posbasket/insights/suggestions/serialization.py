"""The binary format of a fitted model, and the fingerprints that tell whether it matches the current sales."""

import hashlib
import io
import zlib
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posbasket.core.sales import Sales
from posbasket.insights.suggestions.feature_tables import FeatureTables
from posbasket.insights.suggestions.network import CartNetwork
from posbasket.insights.suggestions.ranker import CandidateRanker

# Arrays are stored by position, without names. Increment the version whenever a field of FeatureTables, CandidateRanker
# or CartNetwork, or a feature, changes its position or meaning: stored models are then retrained instead of misread.
FORMAT_HEADER = b"posbasket suggestions 4\n"
MAX_GROWTH_BEFORE_RETRAINING = 1.1  # the ratio of basket counts


@dataclass(frozen=True, eq=False)
class SuggestionModel:
    tables: FeatureTables
    network: CartNetwork | None
    sales_fingerprint: str  # of the sales from which `tables` and `network` were computed
    ranker: CandidateRanker
    ranker_basket_count: int  # the number of baskets when `ranker` was trained
    ranker_fingerprint: str  # `compute_prefix_fingerprint` of those baskets

    def can_reuse_ranker(self, sales: Sales) -> bool:
        """Return whether `sales` are the ranker's training sales, with at most a few baskets appended."""
        trained_count = self.ranker_basket_count
        return (
            trained_count <= len(sales) <= MAX_GROWTH_BEFORE_RETRAINING * trained_count
            and compute_prefix_fingerprint(sales, trained_count) == self.ranker_fingerprint
        )

    def to_bytes(self) -> bytes:
        """Serialise as FORMAT_HEADER, a CRC-32 of the body, and a body of consecutive `.npy` arrays."""
        stream = io.BytesIO()
        metadata: list[Any] = [self.sales_fingerprint, self.ranker_basket_count, self.ranker_fingerprint]
        tables = [_convert_dtype(table, np.float32, np.float16) for table in vars(self.tables).values()]
        network = vars(self.network).values() if self.network else ()
        for value in [*tables, *vars(self.ranker).values(), *metadata, *network]:
            np.save(stream, value, allow_pickle=False)
        return _build_header(stream.getvalue()) + stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> SuggestionModel | None:
        """Deserialise the output of `to_bytes`. Return None if `data` is corrupt or has another format version."""
        header_size = len(_build_header(b""))
        body = data[header_size:]
        if data[:header_size] != _build_header(body):
            return None
        stream = io.BytesIO(body)

        def read_arrays(count: int) -> list[Any]:
            return [np.load(stream, allow_pickle=False) for _ in range(count)]

        table_arrays = read_arrays(len(fields(FeatureTables)))
        tables = FeatureTables(*(_convert_dtype(table, np.float16, np.float32) for table in table_arrays))
        ranker = CandidateRanker(*read_arrays(len(fields(CandidateRanker))))
        sales_fingerprint, ranker_basket_count, ranker_fingerprint = (scalar.item() for scalar in read_arrays(3))
        network = CartNetwork(*read_arrays(len(fields(CartNetwork)))) if stream.tell() < len(body) else None
        return cls(tables, network, sales_fingerprint, ranker, ranker_basket_count, ranker_fingerprint)


def compute_sales_fingerprint(sales: Sales) -> str:
    """Hash the inputs of the feature tables: baskets, times, names and categories, but no prices or costs."""
    labels = "\0".join([f"{product.name}\0{product.category}" for product in sales.products]).encode()
    return _hash_arrays(
        sales.baskets.offsets, sales.baskets.items, sales.day, sales.seconds_of_day, np.frombuffer(labels, np.uint8)
    )


def compute_prefix_fingerprint(sales: Sales, basket_count: int) -> str:
    """Hash the sizes and times of the first `basket_count` baskets.

    Hiding or merging products and undoing an import change the hash. Renumbering items for a new product does not.
    """
    return _hash_arrays(
        sales.baskets.offsets[: basket_count + 1], sales.day[:basket_count], sales.seconds_of_day[:basket_count]
    )


def _hash_arrays(*arrays: Any) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _convert_dtype(array: NDArray[Any], source_dtype: type, target_dtype: type) -> NDArray[Any]:
    """Return `array` as `target_dtype` if it has `source_dtype`, and unchanged otherwise."""
    return array.astype(target_dtype) if array.dtype == source_dtype else array


def _build_header(body: bytes) -> bytes:
    return FORMAT_HEADER + zlib.crc32(body).to_bytes(4)
