"""The algorithms by name. To add one, write a function as context.py describes, and add it to ALGORITHMS."""

from collections.abc import Callable
from dataclasses import dataclass

from posbasket.core.i18n import _
from posbasket.mining.algorithms.apriori_kernel import mine_apriori
from posbasket.mining.algorithms.apriori_tid_kernel import mine_apriori_tid
from posbasket.mining.algorithms.auto import mine_auto
from posbasket.mining.algorithms.context import SearchContext
from posbasket.mining.algorithms.eclat_kernel import mine_eclat
from posbasket.mining.algorithms.fp_growth_kernel import mine_fp_growth
from posbasket.mining.job import Int32Array
from posbasket.mining.spark.backend import mine_spark


@dataclass(frozen=True)
class Algorithm:
    title: str  # user-facing
    mine_tree: Callable[[SearchContext], Int32Array]


ALGORITHMS = {
    "auto": Algorithm(_("Automatic (fastest)"), mine_auto),
    "apriori": Algorithm("Apriori", mine_apriori),
    "apriori-tid": Algorithm("Apriori-TID", mine_apriori_tid),
    "eclat": Algorithm("Eclat", mine_eclat),
    "fp-growth": Algorithm("FP-Growth", mine_fp_growth),
    "spark": Algorithm("Spark FP-Growth", mine_spark),
}
