"""The parameters of a mining run, validated on construction."""

from collections.abc import Sequence
from dataclasses import dataclass

from posbasket.core.baskets import Label
from posbasket.core.errors import PosbasketError
from posbasket.core.i18n import _
from posbasket.mining.algorithms.registry import ALGORITHMS
from posbasket.mining.budget import DEFAULT_BUDGET, Budget
from posbasket.mining.validation import validate_choice, validate_fraction, validate_min_lift, validate_positive_integer

ITEMSET_KINDS = {"all": _("All sets"), "closed": _("Closed sets"), "maximal": _("Maximal sets")}


@dataclass(frozen=True)
class RuleQuery:
    """The parameters of `mine_rules`. Each is applied exactly, and by default only the support filters anything.

    The constructor raises `PosbasketError` for an invalid value.
    """

    min_support: float | None = None  # a fraction of all baskets; None chooses it automatically
    min_confidence: float = 0.0
    min_lift: float = 0.0
    max_size: int | None = None  # products in the antecedent and the consequent together
    algorithm: str = "auto"  # a key of ALGORITHMS
    kind: str = "all"  # a key of ITEMSET_KINDS: the itemsets from which rules are generated
    max_consequent: int | None = None  # products in the consequent
    drop_redundant: bool = False  # omit a rule if a subset of its antecedent gives at least the same confidence
    top: int | None = None  # return only this many results, those with the highest support
    containing: Sequence[Label] = ()  # products that must all be in a rule, on either side
    budget: Budget = DEFAULT_BUDGET
    spark_master: str | None = None  # the master URL for the algorithm "spark"; None uses all local cores

    def __post_init__(self) -> None:
        validate_fraction(self.min_support, _("minimum support"))
        validate_fraction(self.min_confidence, _("minimum confidence"))
        validate_min_lift(self.min_lift)
        validate_positive_integer(self.max_size, _("maximum size"))
        validate_positive_integer(self.max_consequent, _("maximum consequent"))
        validate_positive_integer(self.top, _("number of top results"))
        validate_choice(self.algorithm, _("algorithm"), ALGORITHMS)
        validate_choice(self.kind, _("kind of itemsets"), ITEMSET_KINDS)
        if self.spark_master is not None and (self.algorithm != "spark" or not isinstance(self.spark_master, str)):
            message = _(
                "A Spark master is an address such as spark://host:7077, for the algorithm spark. "
                "The master given is {master!r}, and the algorithm is {algorithm}."
            )
            raise PosbasketError(message.format(master=self.spark_master, algorithm=self.algorithm))
        object.__setattr__(self, "containing", to_product_tuple(self.containing))


def to_product_tuple(products: Sequence[Label]) -> tuple[Label, ...]:
    """Return `products` as a tuple. Raises `PosbasketError` if it is a single label instead of a sequence of labels."""
    if isinstance(products, str | int):
        raise PosbasketError(_("Give the products as a list, such as [{value!r}].").format(value=products))
    return tuple(products)
