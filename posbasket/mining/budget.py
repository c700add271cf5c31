"""The result and memory limits of a mining job."""

from dataclasses import dataclass

from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.mining.validation import validate_positive_integer

MAX_RESULTS = 2_000_000_000  # result indices are int32


class OverBudget(PosbasketError):
    """A job exceeded its `Budget`. Mining raises this instead of returning a truncated result."""


@dataclass(frozen=True)
class Budget:
    """The limits of each mining step (finding itemsets, generating rules). Both must be positive integers."""

    results: int = 10_000_000  # the maximum number of itemsets, and separately of rules
    megabytes: int = 1024  # the maximum total size of one step's arrays

    def __post_init__(self) -> None:
        validate_positive_integer(self.results, _("result limit"), MAX_RESULTS)
        validate_positive_integer(self.megabytes, _("memory limit"))

    @property
    def max_itemset_size(self) -> int:
        """The size of the largest frequent itemset that fits: one of s items has 2**s - 1 frequent subsets."""
        return (int(self.results) + 1).bit_length() - 1

    def make_itemset_limit_error(self) -> OverBudget:
        return OverBudget(
            _(
                "More than {limit:,} sets of products sell together this often, which is past the result limit. "
                "Raise the minimum support, lower the maximum size (try 2 or 3), or raise the result limit."
            ).format(limit=self.results)
        )

    def make_rule_limit_error(self) -> OverBudget:
        return OverBudget(
            _(
                "There are more than {limit:,} rules, which is past the result limit. Raise the minimum support or "
                "the minimum confidence, lower the maximum size (try 2 or 3), or raise the result limit."
            ).format(limit=self.results)
        )

    def make_memory_limit_error(self) -> OverBudget:
        return OverBudget(
            _(
                "This needs more than the memory limit of {limit:,} MB. "
                "Raise the minimum support, lower the maximum size (try 2 or 3), or raise the memory limit."
            ).format(limit=self.megabytes)
        )


DEFAULT_BUDGET = Budget()
